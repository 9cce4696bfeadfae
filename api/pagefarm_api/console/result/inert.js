// The API's markup is parsed where nothing runs or loads. Its callers build what they allow anew.

const inert = globalThis.trustedTypes?.createPolicy("inert", { createHTML: (html) => html });

export const parsedInertly = (html) =>
  new DOMParser().parseFromString(inert?.createHTML(html) ?? html, "text/html").body;
