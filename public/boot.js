// Starts the console. It is a file of its own because the content security policy forbids inline scripts.
try {
  const loading = import("/assets/quarterdeck-frontend.js");
  // The first of these loads the browser's calendars and zones, which is slow. So it is made during the download.
  new Intl.DateTimeFormat("en-US", { timeZoneName: "longOffset" }).format();
  const { default: start } = await loading;
  await start();
  document.getElementById("boot").remove();
} catch (error) {
  document.querySelector(".starting").remove();
  document.getElementById("boot-failed").hidden = false;
  throw error;
}
