// Runs a spec's function while V8 refuses every side effect. Storage and scrolling have stand-ins that only list
// what was asked of them.
(withPage, args, stored) => {
  const changes = [];
  const storage = (name) => ({
    __proto__: {
      getItem(key) {
        return Object.keys(this).includes(String(key)) ? this[key] : null;
      },
      setItem(key, value) {
        this[key] = String(value);
        changes.push([name, "setItem", String(key), String(value)]);
      },
      removeItem(key) {
        this[key] = null;
        changes.push([name, "removeItem", String(key)]);
      },
      clear() {
        for (const key of Object.keys(this)) this[key] = null;
        changes.push([name, "clear"]);
      },
      get length() {
        return Object.values(this).filter((value) => value !== null).length;
      },
    },
    ...stored[name],
  });
  const page = {
    localStorage: storage("localStorage"),
    sessionStorage: storage("sessionStorage"),
    scrollTo: (...where) => void changes.push(["window", "scrollTo", ...where]),
    scrollBy: (...where) => void changes.push(["window", "scrollBy", ...where]),
    getElementById: (id) => [...document.querySelectorAll("[id]")].find((one) => one.id === id) ?? null,
  };
  let isData = true;
  const asData = (value) => {
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
    if (Array.isArray(value)) return value.map(asData);
    const sides = ["x", "y", "width", "height", "top", "right", "bottom", "left"];
    const keys = value instanceof DOMRectReadOnly ? sides : value?.constructor === Object ? Object.keys(value) : null;
    isData &&= keys !== null;
    const copy = {};
    for (const key of keys ?? []) if (value[key] !== undefined) copy[key] = asData(value[key]);
    return copy;
  };
  const value = withPage(page)(...args);
  const result = value === undefined ? [] : [asData(value)];
  return { result, isData, isTruthy: Boolean(value), changes };
}
