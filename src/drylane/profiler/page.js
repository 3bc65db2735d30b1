// A click on a line, an instruction or a cause marks the rows that belong to it.
const all = (selector) => [...document.querySelectorAll(selector)];
const footer = document.querySelector("footer");

function choose(clicked) {
  all(".chosen, .drawn").forEach((row) => row.classList.remove("chosen", "drawn"));
  const [line, ...instructions] = all(`tr[data-line="${clicked.dataset.line}"]`);
  [line, ...instructions].forEach((row) => row.classList.add("chosen"));
  instructions.sort((a, b) => b.dataset.cost - a.dataset.cost);
  const isInstruction = "cost" in clicked.dataset;
  const shown = isInstruction ? clicked : instructions[0];
  const drawn = (isInstruction ? [clicked] : instructions).find((row) => row.dataset.picture);
  footer.hidden = !drawn;
  if (drawn) {
    drawn.classList.add("drawn");
    footer.querySelector("b").textContent = drawn.lastElementChild.textContent.trim();
    all("figure").forEach((each) => (each.hidden = each.id !== `picture-${drawn.dataset.picture}`));
  }
  for (const row of [line, drawn ?? shown]) {
    const pane = row.closest("section");
    const distance = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (row !== clicked) pane.scrollTop += distance - pane.clientHeight / 2;
  }
}

for (const type of ["click", "keydown"]) {
  document.addEventListener(type, (event) => {
    const clicked = event.target.closest("[data-line]");
    if (clicked && (type === "click" || event.key === "Enter")) choose(clicked);
  });
}
all("header [data-line]").slice(0, 1).forEach(choose);
