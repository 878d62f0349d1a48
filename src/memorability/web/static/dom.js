// Creating DOM elements, and updating them in place.

export function createElement(tagName, properties = {}, ...children) {
  const { dataset, ...otherProperties } = properties;
  const element = Object.assign(document.createElement(tagName), otherProperties);
  Object.assign(element.dataset, dataset);
  element.append(...children.filter(Boolean));
  return element;
}

export function createButton(label, action, dataset = {}) {
  return createElement("button", { type: "button", dataset: { action, ...dataset } }, label);
}

/**
 * Calls `actions[name](button)` when a button with that `data-action` is clicked. The second click
 * of a double click is ignored, because another button may have moved under the pointer.
 */
export function addClickActions(actions) {
  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-action]");
    if (button && event.detail <= 1) actions[button.dataset.action]?.(button);
  });
}

/** Sets the value of `input`, unless the user is typing in it. */
export function setInputValue(input, value) {
  if (input.type === "checkbox") input.checked = value;
  else if (input !== document.activeElement || input.matches("select")) input.value = value;
}

/**
 * Makes the children of `parent` equal to `newNodes`, and keeps each element that has a match, with
 * its playback, focus, scroll position and input. Elements match by id, or else by tag and first
 * class. One with `data-persistent` is kept as it is.
 */
export function updateChildren(parent, newNodes) {
  const oldElements = Map.groupBy([...parent.children].reverse(), getMatchKey);
  const nodes = [...newNodes].filter(Boolean).map((newNode) => {
    const oldElement = newNode instanceof Element && oldElements.get(getMatchKey(newNode))?.pop();
    return oldElement ? updateElement(oldElement, newNode) : newNode;
  });

  for (const node of new Set(parent.childNodes).difference(new Set(nodes))) node.remove();
  let nextNode = parent.firstChild;
  for (const node of nodes) {
    if (node === nextNode) nextNode = node.nextSibling;
    else if (node.parentNode === parent && parent.moveBefore) parent.moveBefore(node, nextNode);
    else parent.insertBefore(node, nextNode);
  }
}

function getMatchKey(element) {
  return element.id || `${element.tagName}.${element.classList[0]}`;
}

function updateElement(element, newElement) {
  if (element.matches("[data-persistent]") || element.isEqualNode(newElement)) return element;

  for (const name of element.getAttributeNames()) {
    if (!newElement.hasAttribute(name) && name !== "open") element.removeAttribute(name);
  }
  for (const { name, value } of newElement.attributes) {
    if (element.getAttribute(name) !== value) element.setAttribute(name, value);
  }
  updateChildren(element, newElement.childNodes);
  return element;
}
