export const $ = (selector) => document.querySelector(selector);

// Strings become text nodes, so nothing that a user or a model writes is read as markup.
export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

export const percent = (share) => `${Math.round(100 * share)}%`;
