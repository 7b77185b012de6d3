// Playwright's value matchers. One that gives undefined was handed a type that it refuses: that fails, negated or not.
const MATCHERS = (() => {
  'use strict';
  const isNumber = (value) => typeof value === 'number' || typeof value === 'bigint';
  const ordered = (compare) => (a, b) => (isNumber(a) && isNumber(b) ? compare(a, b) : undefined);
  const isPlain = (value) => Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;

  function equals(a, b, lacks, isStrict) {
    if (Object(a) !== a || Object(b) !== b) return Object.is(a, b);
    if (!isPlain(a) || !isPlain(b)) lacks('a comparison of objects that are no plain data')();
    if (Array.isArray(a) !== Array.isArray(b) || (Array.isArray(a) && a.length !== b.length)) return false;
    const keysOf = (value) => Object.keys(value).filter((key) => isStrict || value[key] !== undefined);
    const [ours, theirs] = [keysOf(a), keysOf(b)];
    if (Array.isArray(a) && [...ours, ...theirs].some((key) => !/^\d+$/.test(key))) lacks('a list with fields')();
    return ours.length === theirs.length && ours.every((key) => Object.hasOwn(b, key) && equals(a[key], b[key], lacks, isStrict));
  }

  return Object.freeze({
    toBe: (a, b) => Object.is(a, b),
    toEqual: (a, b, lacks) => equals(a, b, lacks, false),
    toStrictEqual: (a, b, lacks) => equals(a, b, lacks, true),
    toBeTruthy: (a) => Boolean(a),
    toBeNull: (a) => a === null,
    toBeUndefined: (a) => a === undefined,
    toBeNaN: (a) => Number.isNaN(a),
    toContain(a, b) {
      if (typeof a === 'string') return typeof b === 'string' ? a.includes(b) : undefined;
      return a == null ? undefined : Array.from(a).indexOf(b) !== -1;
    },
    toMatch(a, b) {
      if (typeof a !== 'string') return undefined;
      return typeof b === 'string' ? a.includes(b) : b instanceof RegExp ? new RegExp(b).test(a) : undefined;
    },
    toHaveLength: (a, b) => (typeof a?.length === 'number' && Number.isSafeInteger(b) && b >= 0 ? a.length === b : undefined),
    toBeGreaterThan: ordered((a, b) => a > b),
    toBeGreaterThanOrEqual: ordered((a, b) => a >= b),
    toBeLessThan: ordered((a, b) => a < b),
    toBeLessThanOrEqual: ordered((a, b) => a <= b),
  });
})();
