// Teaching from photographs that are chosen, or dropped on any page.

import { messageOf, request } from "../shell/api.js";
import { change } from "../shell/lessons.js";
import { button, warning } from "../widgets/controls.js";
import { openDialog } from "../widgets/dialog.js";
import { h } from "../widgets/dom.js";
import { nameForm } from "../widgets/name-form.js";
import { toastError } from "../widgets/toast.js";

const MOST = 200;

export function photographsButton() {
  const onchange = () => {
    teachFrom([...(chooser.files ?? [])]);
    chooser.value = "";
  };
  const chooser = h("input", { type: "file", accept: "image/*,.heic", multiple: true, hidden: true, onchange });
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    teachFrom([...event.dataTransfer.files]);
  });
  return [button("upload", "Teach from photographs", () => chooser.click()), chooser];
}

/** @param {File[]} files */
function teachFrom(files) {
  if (files.length > MOST) return toastError(`That is ${files.length} files. Add up to ${MOST} at a time.`);
  if (!files.length) return;
  openDialog("Teach from photographs", (close) => {
    const [tiles, problems] = [h("div", { class: "grid tiles" }), h("div", { class: "stack" })];
    const bar = h("progress", { max: files.length, value: 0, "aria-label": "Cutting out" });
    const cutting = (async () => {
      for (const file of files) {
        try {
          const { id, picture } = await (await request("photographs", { method: "POST", body: file })).json();
          const tick = h("input", { type: "checkbox", checked: true, value: id, "aria-label": file.name });
          tiles.append(h("label", { class: "tile" }, h("img", { src: picture, alt: "What was cut out" }), tick));
        } catch (error) {
          problems.append(warning(`${file.name}: ${messageOf(error)}`));
        }
        bar.value++;
        if (!bar.isConnected) return;
      }
      bar.hidden = true;
    })();
    const form = nameForm("Teach", async (label) => {
      await cutting;
      const ids = [...tiles.querySelectorAll("input")].filter((box) => box.checked).map((box) => Number(box.value));
      if (bar.isConnected && (await change("teach_photographs", { ids, label }))) close();
    });
    const hint = "The bright part is what will be taught. Untick a picture in which that is not the thing.";
    return [h("p", { class: "muted" }, hint), bar, tiles, problems, form.element];
  });
}
