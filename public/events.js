// A shared worker that holds the one event stream for all of this origin's tabs. Browsers allow six
// HTTP/1.1 connections to a host, so a stream per tab would starve the seventh. The worker belongs to
// no tab, and so outlives any that closes or is frozen.
//
// It never retries by itself: a tab that is signed in and hears nothing connects to it again.

// Keep these in step with frontend/src/live.rs.
const tabs = new BroadcastChannel("quarterdeck-events");
const SILENCE_MS = 15_000;

let stream;
let openedAt = 0;
let heardAt = 0;

function relay(message) {
  heardAt = Date.now();
  tabs.postMessage(message);
}

function open() {
  stream?.close();
  stream = new EventSource("/api/v1/events");
  openedAt = Date.now();
  stream.addEventListener("ping", () => relay("ping"));
  stream.addEventListener("changed", (event) => relay(event.data));
  stream.addEventListener("error", () => {
    stream.close();
    openedAt = heardAt = 0;
    tabs.postMessage("lost");
  });
}

self.onconnect = () => {
  if (Date.now() - heardAt < SILENCE_MS) tabs.postMessage("ping");
  else if (Date.now() - openedAt > SILENCE_MS / 3) open();
};

// A tab has signed in, and the stream must carry the new session.
tabs.onmessage = open;
