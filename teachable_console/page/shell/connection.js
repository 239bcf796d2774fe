// The WebSocket that brings state and pictures. It reconnects by itself.

import { connection, pushed, Watched } from "./state.js";

const RETRY_MS = 1000;
const SILENCE_MS = 10_000; // The server speaks every two seconds.

export const pictureMessage = new Watched(/** @type {ArrayBuffer | null} */ (null));

/** @type {WebSocket | undefined} */
let socket;

export function connect() {
  const opened = new WebSocket(new URL("api/socket", location.href.replace(/^http/, "ws")));
  const listening = new AbortController();
  const { signal } = listening;
  let watchdog = setTimeout(retry, SILENCE_MS);

  async function retry() {
    listening.abort();
    clearTimeout(watchdog);
    opened.close();
    const answer = await fetch("logo.svg", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
    connection.set(answer?.status === 401 ? "refused" : "lost");
    setTimeout(connect, RETRY_MS);
  }

  /** @param {MessageEvent} event */
  function receive({ data }) {
    clearTimeout(watchdog);
    watchdog = setTimeout(retry, SILENCE_MS);
    if (typeof data !== "string") return pictureMessage.set(data);
    for (const [name, value] of Object.entries(JSON.parse(data))) {
      /** @type {Record<string, Watched<any>>} */ (pushed)[name]?.set(value);
    }
  }

  socket = opened;
  opened.binaryType = "arraybuffer";
  opened.addEventListener("open", () => connection.set("open"), { signal });
  opened.addEventListener("message", receive, { signal });
  opened.addEventListener("close", retry, { signal });
}

/** Asks for one more picture, or for no more. @param {"next" | "stop"} word */
export function send(word) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(word);
}
