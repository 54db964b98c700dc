// Sliders, enlarged figures, narrow tables, and a sign on whatever scrolls sideways.

function connectSliders(root) {
  const inputs = [...root.querySelectorAll(":scope > label > input")];
  const frames = [...root.querySelectorAll(".uatr-frame")];
  const chosen = () => frames.find((f) => f.dataset.setting === inputs.map((i) => i.value).join());
  root.addEventListener("input", ({ target }) => {
    // With many settings, only one slider at a time was drawn away from its start.
    if (!chosen()) inputs.filter((i) => i !== target).forEach((i) => (i.value = i.defaultValue));
    for (const { parentNode: label, value } of inputs) {
      label.querySelector("output").value = label.querySelectorAll("span")[value].textContent;
    }
    root.querySelectorAll("audio").forEach((sound) => sound.pause());
    frames.forEach((frame) => (frame.hidden = frame !== chosen()));
  });
}

function letEnlarge(image) {
  const enlarge = () => {
    const dialog = Object.assign(document.createElement("dialog"), { className: "uatr-enlarged" });
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    document.body.append(dialog);
    dialog.showModal();
  };
  Object.assign(image, { tabIndex: 0, title: "Enlarge" });
  image.addEventListener("click", enlarge);
  image.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or the same key would press Close
    enlarge();
  });
}

function letWrapAtUnderscores(heading) {
  const parts = heading.textContent.split(/(?<=_)/);
  heading.replaceChildren(...parts.flatMap((part) => [part, document.createElement("wbr")]));
}

function signIfItScrolls(box) {
  const sign = Object.assign(document.createElement("div"), {
    className: "uatr-scrolls",
    textContent: "scrolls sideways →",
    hidden: true,
  });
  box.before(sign);
  // Typesetting an equation changes its height, so this also sees its final width.
  new ResizeObserver(() =>
    requestAnimationFrame(() => (sign.hidden = box.scrollWidth <= box.clientWidth + 2)),
  ).observe(box);
}

window.addEventListener("load", () => {
  const each = (selector, act) => document.querySelectorAll(`article :is(${selector})`).forEach(act);
  each(".uatr-slider", connectSliders);
  each(".cell_output img", letEnlarge);
  each(".dataframe thead th", letWrapAtUnderscores);
  each("div.math, .highlight > pre, .output.text_html, .pst-scrollable-table-container", signIfItScrolls);
});
