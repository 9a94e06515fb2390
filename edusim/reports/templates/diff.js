const report = document.querySelector(".edusim-diff");
const notes = [...report.querySelectorAll(".note")];
const steps = { j: 1, n: 1, k: -1, p: -1 };
let currentIndex = -1;

// Focus the next (step 1) or previous (step -1) edit that the filter shows.
function focusEdit(step) {
  const visibleNotes = notes.filter((note) => note.checkVisibility());
  const candidates = visibleNotes.filter((note) => Math.sign(notes.indexOf(note) - currentIndex) === step);
  const note = candidates.at(step > 0 ? 0 : -1);
  if (!note) return;
  currentIndex = notes.indexOf(note);
  note.focus({ preventScroll: true });
  note.scrollIntoView();
  report.querySelector("output").value = `${visibleNotes.indexOf(note) + 1} of ${visibleNotes.length}`;
}

addEventListener("keydown", (event) => {
  if (event.key in steps && !(event.ctrlKey || event.metaKey || event.altKey)) focusEdit(steps[event.key]);
});
notes.forEach((note, index) => note.addEventListener("focus", () => (currentIndex = index)));
for (const button of report.querySelectorAll("nav button")) {
  button.addEventListener("click", () => focusEdit(Number(button.value)));
}
