// The stream of pictures. The next is asked for only once the last is shown, so a slow link skips frames.
// The server keeps the frames that it last sent, so one that is held still can be pointed at for any length of time.

import { pictureMessage, send } from "../shell/connection.js";
import { connection, Watched } from "../shell/state.js";

export const shown = new Watched(/** @type {Picture | null} */ (null));
export const held = new Watched(false);

let wanted = false;
/** @type {Picture | null} */
let waiting = null;

/** @param {boolean} value Whether the Live page is open. */
export function want(value) {
  if (value === wanted) return;
  wanted = value;
  advance();
}

function advance() {
  if (held.value) return;
  if (waiting) {
    shown.value?.image.close();
    shown.set(waiting);
    waiting = null;
  }
  send(wanted && !document.hidden ? "next" : "stop");
}

/** Four bytes of length, that much JSON, and a JPEG. @param {ArrayBuffer} message @returns {Promise<Picture>} */
async function unpack(message) {
  const end = 4 + new DataView(message).getUint32(0);
  const facts = JSON.parse(new TextDecoder().decode(message.slice(4, end)));
  return { ...facts, image: await createImageBitmap(new Blob([message.slice(end)])) };
}

pictureMessage.watch(async (message) => {
  if (!message) return;
  const picture = await unpack(message);
  waiting?.image.close();
  waiting = picture;
  advance();
});
held.watch(advance);
connection.watch(advance);
document.addEventListener("visibilitychange", advance);
