// Files as they are dropped or picked. Each becomes `{name, file}`, or `{name, error}` if it is
// left out. A file in a folder is named by its path.

import { ApiError } from "../api.js";

// What systems and Office put beside documents.
const CLUTTER = /(^|\/)(\.|~\$|(Thumbs\.db|desktop\.ini)$)/i;
// A folder with both is a result, whose files are no documents to convert.
const RESULT_FILES = ["manifest.json", "document.md"];

export async function droppedFiles(dataTransfer, offer) {
  const dropped = [...dataTransfer.items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory
      ? filesIn(entry, entry.name, offer)
      : pickedFiles([item.getAsFile()].filter(Boolean), offer);
  });
  return (await Promise.all(dropped)).flat();
}

export function pickedFiles(files, offer) {
  const paths = new Set([...files].map((file) => file.webkitRelativePath));
  const isResult = (folder) => RESULT_FILES.every((name) => paths.has(folder + name));
  const isInResult = (path) =>
    [...path.matchAll(/\//g)].some(({ index }) => isResult(path.slice(0, index + 1)));
  return [...files].flatMap((file) => {
    const path = file.webkitRelativePath;
    if (!path) return { name: file.name, file };
    return isInResult(path) ? [] : ofFolder(path, file, offer);
  });
}

async function filesIn(folder, path, offer) {
  const [reader, entries, found] = [folder.createReader(), [], []];
  const more = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  try {
    for (let some = await more(); some.length; some = await more()) entries.push(...some);
  } catch (error) {
    found.push(unreadable(path, error));
  }
  if (RESULT_FILES.every((own) => entries.some(({ name }) => name === own))) return [];
  for (const entry of entries.filter(({ name }) => !CLUTTER.test(name))) {
    const name = `${path}/${entry.name}`;
    found.push(await (entry.isDirectory ? filesIn : fileOf)(entry, name, offer));
  }
  return found.flat();
}

function fileOf(entry, name, offer) {
  return new Promise((resolve, reject) => entry.file(resolve, reject)).then(
    (file) => ofFolder(name, file, offer),
    (error) => unreadable(name, error),
  );
}

function ofFolder(name, file, { suffixes }) {
  if (CLUTTER.test(name.slice(name.indexOf("/")))) return [];
  if (suffixes.some((suffix) => name.toLowerCase().endsWith(suffix))) return { name, file };
  const error = new ApiError({
    status: 422,
    code: "unsupported_type",
    detail: "It is not named like a document that the farm reads, so it was not sent.",
    remedy: "If it is one, drop it here by itself.",
  });
  return { name, error };
}

function unreadable(name, cause) {
  const detail = `The browser can't read it: ${cause.message}`;
  const remedy = "Check that it is still there, and that you may open it.";
  return { name, error: new ApiError({ status: 422, code: "unreadable_file", detail, remedy }) };
}
