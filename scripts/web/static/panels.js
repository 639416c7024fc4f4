// The words around the board: what happened, who sits where, a hint's figures and the review.

import { byId, element, offer, percent, row } from "./dom.js";

const ADVISED_MOVES = 5;

export function nameOf(page, seat) {
  if (!page.people.includes(seat)) return `${page.seats[seat]} (seat ${seat})`;
  return page.people.length === 1 ? "You" : `Seat ${seat}`;
}

export function statusOf(page) {
  if (page.result) return resultOf(page);
  if (page.forfeit !== null) return `${nameOf(page, page.forfeit)} gave no legal move, and forfeits.`;
  if (!page.goes_on && page.step === page.steps) return "The record ends here. To go on, copy its line to a file of its own.";
  if (page.turn === "person") return (page.people.length > 1 ? `Seat ${page.mover}: ` : "") + page.instruction;
  if (page.mover === null) return "";
  const mover = nameOf(page, page.mover);
  return `${mover} ${mover === "You" ? "are" : "is"} to move.`;
}

function resultOf(page) {
  const { winners, scores } = page.result;
  const names = winners.map((seat) => nameOf(page, seat));
  const verb = names.length > 1 ? "share the win" : names[0] === "You" ? "win" : "wins";
  return `${names.join(" and ")} ${verb}. Scores: ${scores.join(", ")}.`;
}

export function showTable(page) {
  listMoves("news", [...lines(page.earlier, page), ...lines(page.news, page, "new")]);
  listMoves("history", lines(page.history, page));
  const seats = page.seats.map((name, seat) =>
    element("li", { className: seat === page.mover ? "mover" : "" }, `Seat ${seat}: ${name}`),
  );
  byId("seats").replaceChildren(...seats);
  byId("notes").replaceChildren(...page.notes.map((note) => element("li", {}, note)));
  byId("legend").replaceChildren(...page.legend.map((line) => element("li", {}, line)));
  byId("cards").hidden = !page.legend.length;

  const replies = page.replies.flatMap(({ seat, reply, fault }) => [
    element("h2", {}, `Seat ${seat} replied`),
    element("pre", {}, reply),
    fault ? element("p", { className: "quiet" }, `This was refused, since ${fault}.`) : "",
  ]);
  byId("replies").replaceChildren(...replies);
  byId("replies").hidden = !replies.length;

  const views = page.seats.map((_, seat) => [seat, `what seat ${seat} knows`]);
  offer(byId("viewer"), [...views, ["all", "everything"]], page.seat ?? "all");
  byId("viewer-field").hidden = !page.has_other_views;
  byId("number-field").hidden = page.games_in_file === 1;
  byId("number").max = page.games_in_file;
  byId("download").hidden = !page.is_over;
}

function lines(items, page, age = "") {
  return items.map(({ seat, text }) => {
    if (seat === null) return element("li", { className: `${age} chance` }, text);
    const whose = page.is_played && seat === page.seat ? "own" : "theirs";
    return element("li", { className: `${age} ${whose}` }, element("b", {}, nameOf(page, seat)), `: ${text}`);
  });
}

function listMoves(id, items) {
  byId(id).replaceChildren(...items);
  byId(id).scrollTop = byId(id).scrollHeight;
}

export function showAdvice(advice, page) {
  byId("advice").hidden = !advice;
  if (!advice) return;
  byId("adviser").textContent = `What ${advice.adviser} thinks`;
  const chance = percent(Math.min(0.99, Math.max(0.01, advice.chance)));
  const whose = page.is_played ? "Your" : `Seat ${page.mover}'s`;
  byId("advice-chance").textContent = advice.chance === null ? "" : `${whose} chance of winning is ${chance}.`;
  const columns = advice.moves[0].chance === null ? 2 : 3;
  const heads = ["Move", "It plays", "Then wins"].slice(0, columns);
  byId("advice-heads").replaceChildren(...heads.map((head) => element("th", {}, head)));
  const rows = advice.moves
    .slice(0, ADVISED_MOVES)
    .map((move) => row("td", ...[move.label, percent(move.prob), percent(move.chance, 1)].slice(0, columns)));
  byId("advice-moves").replaceChildren(...rows);
}

// `goTo` is given the step before a move.
export function showReview({ reviewer, players, decisions }, page, goTo) {
  const points = (share, digits) => (100 * share).toFixed(digits);
  byId("review-title").textContent = `Review by ${reviewer}`;
  const rows = players.map(({ seat, mean_loss, luck }) =>
    row("td", nameOf(page, seat), mean_loss === null ? "" : points(mean_loss, 2), (luck > 0 ? "+" : "") + points(luck, 1)),
  );
  byId("review-players").replaceChildren(...rows);
  const marked = decisions.filter((decision) => decision.mark).sort((one, other) => other.loss - one.loss);
  const items = marked.map(({ number, seat, move, best, mark, loss }) => {
    const heading = element("b", {}, `Move ${number}, ${nameOf(page, seat)}: `);
    const verdict = `${move} is ${mark}. It loses ${points(loss, 1)} to ${best}.`;
    return element("li", {}, element("button", { onclick: () => goTo(number - 1, seat) }, heading, verdict));
  });
  byId("review-moves").replaceChildren(...(items.length ? items : [element("li", {}, "No move lost 2 points or more.")]));
  byId("review").hidden = false;
  byId("review").scrollIntoView({ block: "nearest" });
}
