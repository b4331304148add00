// Computes a formula from export/formula_json.c: given a row, the value of every term.
function compileFormula(terms) {
  const real = (value) => (value === null ? NaN : Number(String(value).replace("inf", "Infinity")));
  const decode = (text = "") =>
    new Float64Array(Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer);
  const operations = {
    constant: (x, value) => value,
    input: (x, value, numbers, row) => row[value],
    // After the bins come a slot for unseen and one for missing.
    bin: ([x], value, edges) => (isNaN(x) ? edges.length + 2 : edges.filter((edge) => edge < x).length),
    same: ([x]) => x,
    lookup: ([x], value, table) => table[x],
    missing: ([x]) => isNaN(x),
    present: ([x]) => !isNaN(x),
    atMost: ([x], value) => x <= value,
    above: ([x], value) => x > value,
    equals: ([x], value) => x === value,
    all: (x) => x.every(Boolean),
    any: (x) => x.some(Boolean),
    case: (x) => {
      let i = 0;
      while (i + 1 < x.length && !x[i]) i += 2;
      return x[Math.min(i + 1, x.length - 1)];
    },
    fill: ([x], value) => (isNaN(x) ? value : x),
    sum: (x, value, weights) => x.reduce((sum, own, i) => sum + weights[i] * own, value),
    minus: ([a, b]) => a - b,
    times: ([a, b]) => a * b,
    over: ([a, b]) => a / b,
    square: ([x]) => x * x,
  };
  const steps = terms.map(([name, value, places, numbers]) => ({
    apply: operations[name] ?? ((x) => Math[name](...x)),
    value: real(value),
    places,
    numbers: decode(numbers),
  }));
  return (row) => {
    const values = [];
    for (const { apply, value, places, numbers } of steps)
      values.push(apply(places.map((place) => values[place]), value, numbers, row));
    return values;
  };
}
