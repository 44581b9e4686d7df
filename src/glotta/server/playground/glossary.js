import {$} from "./elements.js";

// The terms that the user has written, as an object. A line that is half written counts for nothing
// while the caret is in it.
export function glossary() {
  const field = $("#glossary"), terms = [];
  const editing = field === document.activeElement
    && field.value.slice(0, field.selectionStart).split("\n").length;
  field.value.split("\n").forEach((line, index) => {
    const separator = ["\t", "=", ";", ","].find((sign) => line.includes(sign)) ?? "\n";
    const pair = line.split(separator).map((cell) => cell.trim());
    if (pair.length === 2 && pair.every(Boolean)) {
      terms.push(pair);
    } else if (line.trim() && index + 1 !== editing) {
      throw new Error(`Line ${index + 1} of the glossary is not like “cart = panier”.`);
    }
  });
  return Object.fromEntries(terms);
}
