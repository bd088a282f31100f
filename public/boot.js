// Starts the console. server/build writes this into the page.
(async () => {
  const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  try {
    const compiling = WebAssembly.compileStreaming(fetch("/assets/quarterdeck-frontend_bg.wasm"));
    const [glue, module] = await Promise.all([import("/assets/quarterdeck-frontend.js"), compiling, parsed]);
    await glue.default({ module_or_path: module });
    document.getElementById("boot").remove();
  } catch (error) {
    await parsed;
    document.querySelector(".starting").remove();
    document.getElementById("boot-failed").hidden = false;
    throw error;
  }
})();

// Before the first paint, so that a remembered theme never flashes the other one.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
