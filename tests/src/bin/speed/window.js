// Runs inside the window as the body of a function, and returns pairs of a name and milliseconds.

const find = (selector) => document.querySelector(selector);
const frame = () => new Promise(requestAnimationFrame);
const press = (text) => [...document.querySelectorAll("button")].find((own) => own.textContent === text).click();
const figures = [];

/** From the action to the frame after the one in which its result is in the document. */
async function time(name, act, isDone) {
  const start = performance.now();
  act();
  while (!isDone()) await frame();
  await frame();
  figures.push([name, performance.now() - start]);
}

async function scroll(name, list) {
  const gaps = [];
  await new Promise((done) => setTimeout(done, 1500));
  for (let last = await frame(); gaps.length < 100; ) {
    list.scrollTop += 40;
    const now = await frame();
    gaps.push(now - last);
    last = now;
  }
  gaps.sort((a, b) => a - b);
  figures.push([`${name}, median frame`, gaps[50]], [`${name}, 95th percentile`, gaps[95]]);
}

function search(text) {
  find("input[type=search]").value = text;
  find("input[type=search]").dispatchEvent(new Event("input"));
}

return (async () => {
  while (!find(".run")) await frame();
  await scroll("Scrolling History", find(".scroll"));
  const newest = find(".run h3").textContent;
  await time("An older page of History", () => press("Older"), () => find(".run h3").textContent !== newest);
  await time("Opening Memories", () => press("Memories"), () => find("[role=option]"));
  await scroll("Scrolling Memories", find("[role=listbox]"));
  const all = find(".tally").textContent;
  await time("Narrowing Memories by a word", () => search("pnpm"), () => find(".tally").textContent !== all);
  await time("Opening Activity", () => press("Activity"), () => find(".entry"));
  await time("Opening Settings", () => press("Settings"), () => find(".setting"));
  return figures;
})();
