// The what-if panel, from the content that analysis/what_if.c gives it. Users' text is only ever
// set as text.
(() => {
  const CONTROLS_SHOWN = 6, AMOUNTS_SHOWN = 8, DAY = 864e5;
  const root = document.querySelector(".what-if");
  const panel = JSON.parse(root.dataset.panel);
  const compute = compileFormula(panel.terms);
  const row = [];

  const add = (parent, tag, properties = {}) =>
    parent.appendChild(Object.assign(document.createElement(tag), properties));
  const amountText = (value) =>
    value.toLocaleString("en", Math.abs(value) < 1000 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
  const chanceText = (chance) =>
    chance < 1e-4 ? "under 0.01%" : chance > 0.999 ? "over 99.9%" : `${amountText(100 * chance)}%`;
  const isoText = (days) => new Date(Math.round(days * DAY)).toJSON() ?? "";
  const valueText = (value) => (panel.dated ? isoText(value).slice(0, 10) : amountText(value));

  function addLevels(line, input, j) {
    const select = add(line, "select", { id: `input-${j}` });
    for (const [name, slot] of [...input.levels, ["(any other)", input.unseen], ["(missing)", input.unseen + 1]])
      add(select, "option", { textContent: name, value: slot });
    select.value = row[j] = input.start;
    select.oninput = () => ((row[j] = Number(select.value)), update());
  }

  // A box for any value, or none for a missing one, and a slider over the usual range.
  function addNumber(line, input, j) {
    const digits = input.whole ? 0 : Math.max(2 - Math.floor(Math.log10(input.high - input.low || 1)), 0);
    const type = !input.date ? "number" : input.whole ? "date" : "datetime-local";
    const box = add(line, "input", { id: `input-${j}`, type, step: "any", placeholder: "missing" });
    const slider = add(line, "input", { type: "range", min: input.low, max: input.high, step: 10 ** -digits });
    slider.ariaLabel = `${input.name}, as a slider`;
    const write = (value) =>
      (box.value = input.date ? isoText(value).slice(0, input.whole ? 10 : 16) : Number(value.toFixed(Math.min(digits, 100))));
    const read = () => {
      const value = box.valueAsNumber / (input.date ? DAY : 1);
      row[j] = !input.date && panel.missing.includes(value) ? NaN : value;
      slider.ariaValueText = box.value;
    };
    if (input.start !== null) write((slider.value = input.start));
    read();
    box.oninput = () => (read(), isNaN(row[j]) || (slider.value = row[j]), update());
    slider.oninput = () => (write(slider.valueAsNumber), read(), update());
  }

  const controls = add(root, "div", { className: "controls" });
  const order = [...new Set([...panel.chief, ...panel.inputs.keys()])];
  let place = controls;
  order.forEach((j, rank) => {
    if (rank === CONTROLS_SHOWN && order.length > CONTROLS_SHOWN + 2) {
      place = add(controls, "details", { className: "more" });
      add(place, "summary", { textContent: `The other ${order.length - rank} columns` });
    }
    const input = panel.inputs[j], line = add(place, "div", { className: "control" });
    add(line, "label", { htmlFor: `input-${j}`, textContent: input.name });
    (input.levels ? addLevels : addNumber)(line, input, j);
  });
  const result = add(root, "div", { className: "result" });
  const answer = add(result, "output"), table = add(result, "table");

  // Gives the class that the amounts are for: of two the positive one, and of more the predicted.
  function showAnswer([prediction, ...rest]) {
    const classes = panel.labels.length > 0;
    const about = panel.labels.length > 2 ? prediction : classes ? panel.positive : 0, chance = rest[about];
    const [large, small] = !classes
      ? [valueText(prediction), `predicted “${panel.target}”` +
          (rest.length ? `; 90% of such rows are from ${valueText(rest[0])} to ${valueText(rest[1])}` : "")]
      : chance === undefined
        ? [panel.labels[prediction], `predicted “${panel.target}”`]
        : [chanceText(chance), `chance of “${panel.labels[about]}”; the answer is “${panel.labels[prediction]}”`];
    const defined = isFinite(prediction) && !(classes && prediction < 0);
    answer.dataset.columns = JSON.stringify([classes ? panel.labels[prediction] : prediction, ...rest]);
    answer.replaceChildren();
    add(answer, "strong", { textContent: defined ? large : "No prediction" });
    add(answer, "span", { textContent: defined ? small : "The model cannot take one of these values." });
    table.hidden = !defined;
    return about;
  }

  function showAmounts(values, about) {
    const scores = panel.scores.length;
    const towards = (amounts) =>
      amounts.reduce((sum, amount, s) => sum + amount * (panel.sides[about * scores + s] ?? 1), 0);
    const terms = panel.names
      .map((name, t) => [name, towards(panel.amounts.slice(t * scores, (t + 1) * scores).map((at) => values[at]))])
      .filter(([, amount]) => amount !== 0)
      .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
    const rest = terms.splice(AMOUNTS_SHOWN);
    if (rest.length) terms.push([`${rest.length} others`, rest.reduce((sum, [, amount]) => sum + amount, 0)]);
    const largest = Math.max(...terms.map(([, amount]) => Math.abs(amount)));
    const subject = panel.labels.length ? `the score for “${panel.labels[about]}”` : `“${panel.scores[0]}”`;
    table.replaceChildren();
    add(table, "caption", {
      textContent: `What each column adds to ${subject}, from a start of ${amountText(towards(panel.bases.map(Number)))}`,
    });
    for (const [name, amount] of terms) {
      const line = add(table, "tr"), width = (50 * Math.abs(amount)) / largest;
      line.dataset.amount = amount;
      add(line, "th", { scope: "row", textContent: name });
      add(line, "td", { className: "n", textContent: (amount > 0 ? "+" : "") + amountText(amount) });
      const bar = add(add(line, "td", { className: "bar", ariaHidden: "true" }), "div", { className: amount > 0 ? "up" : "down" });
      bar.style.cssText = `width: ${width}%; margin-left: ${amount > 0 ? 50 : 50 - width}%`;
    }
  }

  function update() {
    const values = compute(row);
    showAmounts(values, showAnswer(panel.columns.map((at) => values[at])));
  }
  update();
})();
