"use strict";
// The page is whole without this. It shows values at once, also on touch, and unfolds for printing.
(() => {
  const tip = document.createElement("div");
  tip.id = "tip";
  tip.hidden = true;
  document.body.append(tip);

  // A mark's title moves into an attribute, so that the browser does not show it as well.
  const textOf = (mark) => {
    const title = mark.closest("svg") && mark.querySelector(":scope > title");
    if (title?.textContent) {
      mark.dataset.tip = title.textContent;
      title.textContent = "";
    }
    const group = mark.parentElement?.dataset.group;
    return mark.dataset.tip && (group ? `${mark.dataset.tip} (${group})` : mark.dataset.tip);
  };

  const show = (event) => {
    const text = textOf(event.target);
    tip.hidden = !text;
    if (!text) return;
    tip.textContent = text;
    tip.style.left = "0";
    const room = document.documentElement.clientWidth - tip.offsetWidth - 4;
    tip.style.left = `${Math.max(Math.min(event.clientX + 12, room), 0)}px`;
    tip.style.top = `${Math.max(event.clientY - tip.offsetHeight - 10, 0)}px`;
  };
  document.addEventListener("pointerover", show);
  document.addEventListener("scroll", () => (tip.hidden = true), true);

  for (const link of document.querySelectorAll("nav a"))
    link.addEventListener("click", () => document.querySelector(`${link.hash} > details:has(h2)`)?.toggleAttribute("open", true));

  let unfolded = [];
  addEventListener("beforeprint", () => {
    unfolded = [...document.querySelectorAll(".branches details:not([open])")];
    for (const details of unfolded) details.open = true;
  });
  addEventListener("afterprint", () => {
    for (const details of unfolded) details.open = false;
  });
})();
