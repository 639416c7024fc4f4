// The start page: a new game, and the files of the served folder.

import { byId, element, offer } from "./dom.js";
import { address, get, post, upload } from "./server.js";

const HUMAN = "human";
const form = byId("new-game");
const openGame = ({ file }) => location.assign(address("/game", { file }));
const seatNames = () => [...byId("seats").querySelectorAll("select")].map((select) => select.value);

async function reporting(faultId, work) {
  const fault = byId(faultId);
  fault.hidden = true;
  try {
    await work();
  } catch (error) {
    fault.textContent = error.message;
    fault.hidden = false;
  }
}

function offerGames(games) {
  for (const [index, title] of [...new Set(games.map((game) => game.title))].entries()) {
    const radio = element("input", { type: "radio", name: "game", value: title, checked: index === 0 });
    byId("games").append(element("label", {}, radio, title));
  }
  form.onchange = (event) => (event.target.closest("#seats") ? nameTheButton() : fillForm(games));
  fillForm(games);
}

function fillForm(games) {
  const editions = games.filter((game) => game.title === new FormData(form).get("game"));
  offer(byId("edition"), editions.map((game) => [game.variant, game.edition]));
  byId("edition-field").hidden = editions.length < 2;
  const game = editions[byId("edition").selectedIndex];
  offer(byId("players"), game.players.map((count) => [count, count]));

  const before = seatNames();
  const choices = [...game.opponents.map((name) => [name, name]), [HUMAN, "a person"]];
  const seats = Array.from({ length: byId("players").value }, (_, seat) => {
    const select = element("select", { id: `seat-${seat}` });
    offer(select, choices, before[seat] ?? (seat === 0 ? HUMAN : ""));
    return element("label", {}, `Seat ${seat}`, select);
  });
  byId("seats").replaceChildren(...seats);
  nameTheButton();
}

function nameTheButton() {
  byId("begin").textContent = seatNames().includes(HUMAN) ? "Play" : "Watch";
}

function list(id, links, otherwise) {
  const items = links.map(([href, name, remark]) =>
    element("li", {}, element("a", { href }, name), element("span", { className: "quiet" }, remark)),
  );
  byId(id).replaceChildren(...(items.length ? items : [element("li", { className: "quiet" }, otherwise)]));
}

function listFiles({ records, runs, reports }) {
  const games = records.map(({ file, game, seats, over }) => [
    address("/game", { file }),
    file,
    `${game}: ${seats.join(", ")} · ${over ? "finished" : "unfinished"}`,
  ]);
  list("records", games, "There are none in this folder yet.");
  const curves = runs.map(({ name, variant, steps }) => [
    address("/run", { name }),
    name,
    `${variant}, ${steps.toLocaleString("en")} steps`,
  ]);
  const pages = reports.map(({ file }) => [address("/report", { file }), file, "report"]);
  list("reports", [...curves, ...pages], "There are none in this folder.");
}

function acceptUploads(largest) {
  const limit = `${largest / 2 ** 20} MiB`;
  byId("upload-limit").textContent = `It is copied into the served folder, and may be up to ${limit}.`;
  byId("upload").onchange = ({ target }) =>
    reporting("upload-fault", async () => {
      const [file] = target.files;
      target.value = "";
      if (file.size > largest) throw new Error(`${file.name} is larger than the limit of ${limit}.`);
      openGame(await upload(file));
    });
}

form.onsubmit = async (event) => {
  event.preventDefault();
  byId("begin").disabled = true;
  await reporting("fault", async () =>
    openGame(await post("/api/games", {}, { variant: byId("edition").value, seats: seatNames() })),
  );
  byId("begin").disabled = byId("fault").hidden;
};
addEventListener("pageshow", (event) => event.persisted && location.reload());

await reporting("fault", async () => {
  const start = await get("/api/start");
  offerGames(start.games);
  listFiles(start);
  acceptUploads(start.largest_upload);
  byId("begin").disabled = false;
});
