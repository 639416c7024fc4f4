// Making elements. Text goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function row(cell, ...contents) {
  return element("tr", {}, ...contents.map((content) => element(cell, {}, content)));
}

// Each choice is a value and its label. The select keeps `value` if that is among them.
export function offer(select, choices, value = select.value) {
  select.replaceChildren(...choices.map(([value, label]) => new Option(label, value)));
  select.selectedIndex = Math.max(0, choices.findIndex(([choice]) => String(choice) === String(value)));
}

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
