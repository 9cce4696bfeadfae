// Building and updating elements. Strings only ever become text nodes.

/** `h("a.button", {href, onclick}, "Text")`. Children that are null, false or "" are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export function fill(parent, ...children) {
  parent.replaceChildren(...present(children));
}

/**
 * Like `fill`, but keeps the elements that are there, and with them the focus, a selection and a
 * click under way. A kept element keeps its listeners, so give those that differ a `data-key`.
 */
export function patch(parent, ...children) {
  const wanted = present(children).map((child) =>
    child instanceof Node ? child : new Text(child),
  );
  const unused = Map.groupBy(parent.childNodes, identity);
  const pairs = wanted.map((fresh) => [unused.get(identity(fresh))?.shift(), fresh]);
  for (const old of [...unused.values()].flat()) old.remove();
  pairs.forEach(([old, fresh], index) => {
    if (old && !old.isEqualNode(fresh)) update(old, fresh);
    const [node, there] = [old ?? fresh, parent.childNodes[index] ?? null];
    if (node !== there) parent.insertBefore(node, there);
  });
}

function update(old, fresh) {
  if (old instanceof Text) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  patch(old, ...fresh.childNodes);
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? ""}`;
}

function present(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== "");
}
