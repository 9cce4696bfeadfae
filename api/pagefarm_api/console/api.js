// The farm's HTTP API. The key travels only in the Authorization header.

import { keyEvents, tabKey } from "./keys.js";

const RETRY_MILLISECONDS = 2000;

/** A problem document, or a fault of the connection in the same shape. */
export class ApiError extends Error {
  constructor({ status = 0, code, detail, remedy }) {
    super(detail);
    Object.assign(this, { status, code, remedy });
  }

  get mayPass() {
    return this.status === 0 || this.status >= 500;
  }
}

export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;
export const batchPath = (name) => `v1/batches/${encodeURIComponent(name)}`;

/** Parameters without a value are left out. */
export function withQuery(path, parameters) {
  const given = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return given.size ? `${path}?${given}` : path;
}

export function filePath(id, path) {
  return `${jobPath(id)}/files/${path.split("/").map(encodeURIComponent).join("/")}`;
}

export const getJson = (path, signal) => request(path, { signal }, (reply) => reply.json());
export const getBlob = (path, signal) => request(path, { signal }, (reply) => reply.blob());
export const getText = (path, signal) => request(path, { signal }, (reply) => reply.text());

/** Asks again for as long as the fault may pass. `onFault` hears of each such fault. */
export async function patiently(ask, signal, onFault = () => {}) {
  for (;;) {
    try {
      return await ask();
    } catch (error) {
      if (signal.aborted || !error.mayPass) throw error;
      onFault(error);
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      signal.throwIfAborted();
    }
  }
}

export function send(method, path, fields) {
  const json = fields && {
    body: JSON.stringify(fields),
    headers: { "Content-Type": "application/json" },
  };
  return request(path, { method, ...json }, (reply) => reply.status !== 204 && reply.json());
}

/** Follows the cursor until there are `limit` jobs: a search's pages can be short. */
export async function listJobs(filters, limit, signal) {
  const found = { jobs: [], next: filters.cursor };
  do {
    const page = { cursor: found.next, limit: Math.min(limit - found.jobs.length, 1000) };
    const { jobs, next } = await getJson(withQuery("v1/jobs", { ...filters, ...page }), signal);
    Object.assign(found, { jobs: [...found.jobs, ...jobs], next });
  } while (found.next && found.jobs.length < limit);
  return found;
}

/** True also where the farm can't say. */
export const jobExists = (id, signal) =>
  getJson(jobPath(id), signal).then(Boolean, (error) => error.status !== 404);

/** `fetch` can't report an upload's progress. */
export function postJob(form, idempotencyKey, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const [post, key] = [new XMLHttpRequest(), tabKey()];
    post.open("POST", "v1/jobs");
    const headers = { ...authorization(key), "Idempotency-Key": idempotencyKey };
    for (const [name, value] of Object.entries(headers)) post.setRequestHeader(name, value);
    post.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    post.onload = () => {
      if (post.status === 202) resolve(JSON.parse(post.responseText));
      else reject(refusal(post.status, post.responseText, key));
    };
    post.onerror = post.onabort = () => reject(unreachable());
    signal.addEventListener("abort", () => post.abort());
    post.send(form);
  });
}

async function request(path, options, read) {
  const key = tabKey();
  try {
    const headers = { ...options.headers, ...authorization(key) };
    const reply = await fetch(path, { ...options, headers, cache: "no-store" });
    if (!reply.ok) throw refusal(reply.status, await reply.text(), key);
    return await read(reply);
  } catch (error) {
    throw error instanceof TypeError ? unreachable() : error;
  }
}

const authorization = (key) => (key ? { Authorization: `Bearer ${key}` } : {});

function refusal(status, body, key) {
  let problem = { code: "http_error", detail: `The server answered with status ${status}.` };
  try {
    problem = { ...problem, ...JSON.parse(body) };
  } catch {
    // A proxy's own error page.
  }
  const error = new ApiError({ ...problem, status });
  if (status === 401 && key === tabKey()) {
    keyEvents.dispatchEvent(new CustomEvent("refused", { detail: error }));
  }
  return error;
}

function unreachable() {
  return new ApiError({
    code: "unreachable",
    detail: "The farm doesn't answer.",
    remedy: "Check that its API is running and that you are connected.",
  });
}
