// Runs a spec's function while V8 refuses every side effect. Storage and scrolling have stand-ins that only list
// what was asked of them. V8 also refuses getters, spreading an object, and assigning to an outer variable.
(withPage, args, stored) => {
  const [changes, notData] = [[], []];
  const storage = (name) => {
    const entries = Object.create({
      getItem: (key) => (Object.keys(entries).includes(`${key}`) ? entries[key] : null),
      setItem: (key, value) => void changes.push([name, "setItem", `${key}`, (entries[key] = `${value}`)]),
      removeItem: (key) => void changes.push([name, "removeItem", `${key}`, (entries[key] = null)]),
      clear: () => void changes.push([name, "clear", Object.keys(entries).map((key) => (entries[key] = null))]),
    });
    for (const [key, value] of Object.entries(stored[name] ?? {})) entries[key] = value;
    return entries;
  };
  const page = {
    localStorage: storage("localStorage"),
    sessionStorage: storage("sessionStorage"),
    scrollTo: (...where) => void changes.push(["window", "scrollTo", ...where]),
    scrollBy: (...where) => void changes.push(["window", "scrollBy", ...where]),
    getElementById: (id) => [...document.querySelectorAll("[id]")].find((one) => one.id === id) ?? null,
    closest: "specjudge.closest",
  };
  const asData = (value) => {
    if (value === null || ["string", "boolean"].includes(typeof value) || Number.isFinite(value)) return value;
    if (Array.isArray(value)) return value.map(asData);
    const sides = ["x", "y", "width", "height", "top", "right", "bottom", "left"];
    const keys = value instanceof DOMRectReadOnly ? sides : value?.constructor === Object ? Object.keys(value) : null;
    if (!keys) notData.push(true);
    const copy = {};
    for (const key of keys ?? []) if (value[key] !== undefined) copy[key] = asData(value[key]);
    return copy;
  };
  const value = withPage(page)(...args);
  const result = value === undefined ? [] : [asData(value)];
  return { result, isData: !notData.length, isTruthy: Boolean(value), changes };
}
