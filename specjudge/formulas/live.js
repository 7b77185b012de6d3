// The first number in a text, or NaN. "1,250.5", "1.250,5" and "1'250.5" are all 1250.5, and "FW-12" is 12.
function firstNumber(text) {
  const found = String(text).match(/(?:(?<![\p{L}\d])([-−])\p{Sc}?)?(\d+(?:[\u00a0\u202f'’]\d{3}|[.,]\d+)*)/u);
  if (!found) return NaN;
  const digits = found[2].replace(/[^\d.,]/g, '');
  const groupsByComma = /^[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?$/.test(digits);
  const groupsByPoint = /^[1-9]\d{0,2}((\.\d{3})+,\d+|(\.\d{3}){2,})$/.test(digits);
  const plain = groupsByComma ? digits.replaceAll(',', '') : groupsByPoint ? digits.replaceAll('.', '') : digits;
  return parseFloat(plain.replace(',', '.')) * (found[1] ? -1 : 1);
}

// JSON that notes in `parts` each text or number that is read from it, so that a report need not show the rest.
function watched(value, path, parts) {
  if (Object(value) !== value) return value;
  const inner = new Map();
  return new Proxy(value, {
    get(target, key) {
      const found = target[key];
      if (typeof key === 'symbol' || typeof found === 'function' || key === 'toJSON') return found;
      const place = Array.isArray(target) && key !== 'length' ? `${path}[${key}]` : `${path}.${key}`;
      if (Object(found) !== found) {
        parts.set(place, JSON.stringify(found) ?? 'undefined');
        return found;
      }
      if (!inner.has(found)) inner.set(found, watched(found, place, parts));
      return inner.get(found);
    },
  });
}
