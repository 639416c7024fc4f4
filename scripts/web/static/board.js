// The drawing, with a button over each of its targets, and the buttons of moves that need one.

import { byId, element, percent } from "./dom.js";
import { Selection } from "./selection.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Board {
  #selection = new Selection([], []);
  #buttons = new Map();
  #rated = [];

  constructor(play) {
    this.play = play;
  }

  show({ board, text, moves }) {
    byId("board").hidden = !board;
    byId("text").textContent = text;
    const targets = board?.targets ?? [];
    this.#selection = new Selection(moves, targets);
    this.#rated = [];
    const size = board && draw(board.svg);
    this.#buttons = new Map(targets.map((target) => [target, this.#button(target, size)]));
    byId("targets").replaceChildren(...this.#buttons.values());
    this.#update();
  }

  advise(ratedMoves) {
    this.#rated = ratedMoves;
    this.#update();
  }

  clear() {
    this.#selection.chosen = [];
    this.#update();
  }

  focus() {
    document.querySelector("#targets .next, #choices button")?.focus();
  }

  // Moves the focus to the nearest choice in an arrow's direction. Gives whether the key was one.
  steer(key) {
    if (!(key in ARROWS)) return false;
    const choices = [...document.querySelectorAll("#targets :enabled, #choices button")];
    if (!choices.includes(document.activeElement)) {
      this.focus();
      return true;
    }
    const distances = choices.map((choice) => distance(document.activeElement, choice, ARROWS[key]));
    const least = Math.min(...distances);
    if (least < Infinity) choices[distances.indexOf(least)].focus();
    return true;
  }

  #button(target, { width, height }) {
    const [x, y, across, down] = target.box;
    const button = element("button", { title: target.label, ariaLabel: target.label });
    button.dataset.name = target.name;
    const share = (length, whole) => percent(length / whole, 3);
    const place = { left: share(x, width), top: share(y, height) };
    Object.assign(button.style, place, { width: share(across, width), height: share(down, height) });
    button.onclick = () => {
      const move = this.#selection.pointAt(target);
      this.#update();
      if (move) this.play(move);
    };
    return button;
  }

  #update() {
    const probs = this.#selection.probs(this.#rated);
    for (const [target, button] of this.#buttons) {
      const role = this.#selection.roleOf(target);
      button.className = `target ${role ?? ""}`;
      button.classList.toggle("explained", target.label !== target.name);
      button.disabled = !role;
      button.ariaHidden = String(!role);
      button.ariaPressed = String(role === "chosen");
      button.replaceChildren(...badge(probs.get(target)));
    }
    const focused = [...byId("choices").children].indexOf(document.activeElement);
    byId("choices").replaceChildren(...this.#selection.complete().flatMap((way) => this.#choice(way)));
    byId("choices").children[focused]?.focus();
  }

  #choice({ targets, confirm, label, move }) {
    if (targets.length && !confirm) return [];
    const prob = this.#rated.find((rated) => rated.action === move.action && rated.prob >= 0.005)?.prob;
    const properties = { className: targets.length ? "primary" : "", onclick: () => this.play(move) };
    return [element("button", properties, label, ...badge(prob))];
  }
}

// Gives the drawing's own size.
function draw(svg) {
  const drawing = new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;
  byId("drawing").replaceChildren(drawing);
  const { width, height } = drawing.viewBox.baseVal;
  byId("board").style.setProperty("--width", width);
  byId("board").style.setProperty("--height", height);
  return { width, height };
}

function badge(prob) {
  return prob === undefined ? [] : [element("span", { className: "badge" }, prob < 0.005 ? "best" : percent(prob))];
}

function distance(from, to, [right, down]) {
  const [start, end] = [from, to].map((button) => button.getBoundingClientRect());
  const x = (end.left + end.right - start.left - start.right) / 2;
  const y = (end.top + end.bottom - start.top - start.bottom) / 2;
  const ahead = x * right + y * down;
  const aside = Math.abs(x * down) + Math.abs(y * right);
  return ahead > 8 ? ahead + 2 * aside : Infinity;
}
