// What has been pointed at so far, and which moves that can still become. It knows no game and no page.

const times = (names, name) => names.filter((one) => one === name).length;

function fits(gesture, names) {
  return gesture.confirm
    ? names.every((name) => times(names, name) <= times(gesture.targets, name))
    : names.every((name, place) => gesture.targets[place] === name);
}

const waysOf = (moves) => moves.flatMap((move) => move.gestures.map((gesture) => ({ ...gesture, move })));

export class Selection {
  constructor(moves, targets) {
    this.ways = waysOf(moves);
    this.targets = targets;
    this.chosen = [];
  }

  get names() {
    return this.chosen.map((target) => target.name);
  }

  // "chosen", "next" if it adds to the selection, "other" if it would begin another, or null.
  roleOf(target) {
    if (this.chosen.includes(target)) return "chosen";
    if (this.ways.some((way) => fits(way, [...this.names, target.name]))) return "next";
    return this.ways.some((way) => fits(way, [target.name])) ? "other" : null;
  }

  // Gives the move that this completes, if it needs no confirming.
  pointAt(target) {
    const role = this.roleOf(target);
    if (role === "chosen") this.chosen = this.chosen.filter((one) => one !== target);
    if (role === "next") this.chosen.push(target);
    if (role === "other") this.chosen = [target];
    return this.complete().find((way) => way.targets.length && !way.confirm)?.move;
  }

  // The ways to move that need no more pointing.
  complete() {
    return this.ways.filter((way) => way.targets.length === this.chosen.length && fits(way, this.names));
  }

  // How likely an adviser is to use each target, among its moves that agree with the selection.
  // If it would play none of them, the best one's targets get 0.
  probs(ratedMoves) {
    const ways = waysOf(ratedMoves).filter((way) => fits(way, this.names));
    const likely = ways.filter((way) => way.move.prob >= 0.005);
    const probs = new Map();
    for (const way of likely.length ? likely : ways.slice(0, 1)) {
      for (const target of this.#targetsFor(way)) probs.set(target, (probs.get(target) ?? 0) + way.move.prob);
    }
    return probs;
  }

  #targetsFor(way) {
    const used = [...this.chosen];
    const wanted = way.targets.filter((name, place) => times(way.targets.slice(0, place), name) >= times(this.names, name));
    for (const name of wanted) used.push(this.targets.find((target) => target.name === name && !used.includes(target)));
    return used;
  }
}
