// Use a page as a reader would, and return a list of its faults. Both browsers run this.
async () => {
  const faults = [];
  const all = (selector, root = document.querySelector("article")) => [...root.querySelectorAll(selector)];
  const until = async (fault, holds) => {
    for (let tries = 0; !holds() && tries < 150; tries++) await new Promise((go) => setTimeout(go, 100));
    if (!holds()) faults.push(fault);
  };

  await until("an equation is not typeset", () => !all(".math:not(:has(mjx-container))").length);
  await until("a player has no sound", () => all("audio").every((sound) => sound.duration > 0.1));
  await until("a picture is missing", () => all("img").every((image) => image.naturalWidth));
  for (const bad of all("mjx-merror, .stderr, audio[autoplay]")) faults.push(bad.outerHTML.slice(0, 200));
  for (const image of all("img")) {
    if (/^$|^<Figure|^A figure\.$|\.png$/.test(image.alt)) faults.push(`alt text: "${image.alt}"`);
  }
  const outputs = all(".cell_output").map((output) => output.textContent).join(" ");
  const litter = /Warning:|Traceback|\d+%\||it\/s\]|\/(home|root|tmp|Users)\/|site-packages|run the cell again/;
  if (litter.test(outputs)) faults.push(`an output says ${outputs.match(litter)[0]}`);

  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push("the page scrolls sideways");
  const cutOff = (box) =>
    box.checkVisibility() && box.scrollWidth > box.clientWidth + 2 && getComputedStyle(box).overflowX === "auto";
  const signed = (box) => box.previousElementSibling?.matches(".uatr-scrolls:not([hidden])");
  await until("something is cut off with no sign", () => all("div, pre").filter(cutOff).every(signed));
  if (clientWidth > 1200) {
    for (const box of all("div, pre").filter(cutOff)) {
      faults.push(`cut off on a desktop: ${box.textContent.slice(0, 60)}`);
    }
  }

  for (const slider of all(".uatr-slider")) {
    const shown = () => all(".uatr-frame:not([hidden])", slider);
    for (const input of all("input", slider)) {
      const before = shown()[0].innerHTML;
      const differs = [0, input.max].map((value) => {
        input.value = value;
        input.dispatchEvent(new Event("input", { bubbles: true }));
        return shown().length === 1 && shown()[0].innerHTML !== before;
      });
      if (!differs.includes(true)) faults.push(`the slider ${input.parentNode.innerText} does nothing`);
    }
  }

  const [first, second] = all("audio");
  if (second) {
    first.muted = second.muted = first.loop = true;
    await first.play();
    await second.play();
    await until("two players sound at once", () => first.paused);
    second.pause();
  }

  for (const figure of all(".cell_output img").slice(0, 1)) {
    figure.click();
    const enlarged = document.querySelector("dialog[open] img");
    if (!(enlarged?.clientWidth >= 780)) faults.push("a figure cannot be enlarged");
    enlarged?.click();
  }

  for (const solution of all(".uatr-solution")) {
    if (solution.open) faults.push("a solution is unfolded");
    solution.querySelector("summary").click();
    if (!solution.innerText.includes("return")) faults.push("a solution does not unfold");
  }
  return faults;
}
