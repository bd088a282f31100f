// Starts the console. It is a file of its own because the content security policy forbids inline scripts.
try {
  const { default: start } = await import("/assets/quarterdeck-frontend.js");
  await start();
  document.getElementById("boot").remove();
} catch (error) {
  document.getElementById("boot-failed").hidden = false;
  throw error;
}
