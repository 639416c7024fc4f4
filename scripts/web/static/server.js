// Requests to the server, and a notice while one takes long.

import { byId } from "./dom.js";

const PATIENCE = 400; // milliseconds

export class Refusal extends Error {
  constructor(message, status, seat) {
    super(message);
    this.isStale = status === 409;
    this.seat = seat; // of the agent that is to blame, if any
  }
}

export function address(path, query) {
  const given = Object.entries(query).filter(([, value]) => value !== null && value !== undefined);
  return `${path}?${new URLSearchParams(given)}`;
}

export const get = (path, query = {}) => answer(address(path, query));

export function post(path, query, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  return answer(address(path, query), { method: "POST", headers, body: JSON.stringify(fields) });
}

export const upload = (file) => answer("/api/uploads", { method: "POST", body: file });

async function answer(url, options) {
  const notice = { isNeeded: true };
  explainTheWait(notice);
  try {
    const response = await fetch(url, options).catch(() => {
      throw new Refusal("The server does not answer. Start gamenight serve again in the same folder; no move is lost.");
    });
    const body = await response.json().catch(() => ({}));
    if (response.ok) return body;
    throw new Refusal(body.error ?? `The server failed: ${response.statusText}.`, response.status, body.seat);
  } finally {
    notice.isNeeded = false;
    byId("busy").textContent = "";
  }
}

async function explainTheWait(notice) {
  let hasCompiled = false; // there are short gaps between kernels
  while (true) {
    await new Promise((resolve) => setTimeout(resolve, PATIENCE));
    if (!notice.isNeeded) return;
    const status = await fetch("/api/status").then((response) => response.json(), () => ({}));
    if (!notice.isNeeded) return;
    hasCompiled ||= status.is_compiling;
    byId("busy").textContent = hasCompiled ? "Compiling. The first time can take a minute…" : "Working…";
  }
}
