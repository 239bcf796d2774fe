// Downloading and uploading lessons.

import { request } from "../shell/api.js";
import { reported } from "../shell/lessons.js";
import { button, unlessBusy } from "../widgets/controls.js";
import { h } from "../widgets/dom.js";
import { toast, toastError } from "../widgets/toast.js";

async function download() {
  toast({ message: "Preparing the file…" });
  try {
    const href = URL.createObjectURL(await (await request("lessons")).blob());
    const name = `lessons-${new Date().toISOString().slice(0, 10)}.sqlite`;
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    toast({ message: `Downloaded ${name}. Upload it to teach another robot the same.` });
  } catch (error) {
    toastError(error);
  }
}

export function transferButtons() {
  const chooser = h("input", { type: "file", hidden: true, onchange: upload });

  async function upload() {
    const [file] = chooser.files ?? [];
    if (!file) return;
    toast({ message: `Uploading ${file.name}…` });
    await reported(request("lessons", { method: "POST", body: file }).then((response) => response.json()));
    chooser.value = "";
  }

  return [
    button("download", "Download", unlessBusy(download)),
    button("upload", "Upload", () => chooser.click()),
    chooser,
  ];
}
