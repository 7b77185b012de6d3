// `closest`, out of calls that V8 can show to have no side effect. See sealed.js.
() => {
  function closest(selector) {
    let root = this;
    while (root.parentNode) root = root.parentNode;
    const around = [...root.querySelectorAll(selector)].filter((one) => one.contains(this));
    return around.length ? around[around.length - 1] : null;
  }
  Object.defineProperty(Element.prototype, "specjudge.closest", { value: closest, configurable: true });
}
