// A model takes seconds to answer, in which a toast would expire. This lets long timers and animations wait for it.
(() => {
  const { setTimeout: arm, clearTimeout: disarm } = window;
  const timers = new Map();
  let paused = [];
  let held = false;
  const start = (id, timer) => {
    timer.due = performance.now() + timer.left;
    timer.real = arm(() => (timers.delete(id), timer.run()), timer.left);
  };
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== "function" || !(delay >= 1000 && delay < 2 ** 31)) return arm(callback, delay, ...rest);
    const id = arm(() => {});
    timers.set(id, { left: Number(delay), run: () => callback.apply(window, rest) });
    if (!held) start(id, timers.get(id));
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => {
    disarm(timers.get(id)?.real ?? id);
    timers.delete(id);
  };
  window[Symbol.for("specjudge.hold")] = (hold) => {
    if (hold === held) return;
    held = hold;
    for (const [id, timer] of timers) {
      if (hold) {
        disarm(timer.real);
        timer.left = timer.due - performance.now();
      } else start(id, timer);
    }
    const isCountdown = (one) => one.playState === "running" && one.effect?.getTiming().duration >= 2000;
    if (hold) paused = document.getAnimations().filter(isCountdown);
    for (const animation of paused) if (animation.playState !== "idle") hold ? animation.pause() : animation.play();
  };
})();
