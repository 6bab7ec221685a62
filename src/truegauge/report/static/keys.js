// Working through matters by keyboard.

const follow = (id) => byId(id).hidden || byId(id).click();
const inSubject = (act) => () => byId("subject").hidden || act();
const deciding = (action) => inSubject(() => byId("evidence").hidden || choose(action));
const KEYS = {
  j: () => (byId("subject").hidden ? document.querySelector("a.item")?.click() : follow("next")),
  k: inSubject(() => follow("previous")),
  a: deciding("accept"),
  r: deciding("reject"),
  c: deciding("acknowledge"),
  u: inSubject(
    () => byId("evidence").hidden || byId("decided").hidden || byId("decided").querySelector("button")?.focus(),
  ),
  s: inSubject(() => setSelecting(!selecting)),
  "/": () => byId(byId("subject").hidden ? "find" : "compare").focus(),
  Escape: inSubject(() => follow("back")),
};

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select")) {
    if (event.key !== "Escape") return;
    choose(null);
    event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  }
});
