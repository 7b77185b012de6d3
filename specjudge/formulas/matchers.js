// Playwright's value matchers. One that gives undefined was handed a type that it refuses: that fails, negated or not.
const MATCHERS = (() => {
  'use strict';
  const isNumber = (value) => typeof value === 'number' || typeof value === 'bigint';
  const ordered = (compare) => (a, b) => (isNumber(a) && isNumber(b) ? compare(a, b) : undefined);
  const isPlain = (value) => Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;

  const isObject = (value) => typeof value === 'object' && value !== null;
  const TYPES = { String: 'string', Number: 'number', Boolean: 'boolean', Object: 'object' };
  // The compiler writes `expect.stringContaining('a')` as an object with this key.
  const ASYMMETRIC = 'expect.asymmetric';
  const LOOSE = {
    anything: (a) => a != null,
    any: (a, type) => (type === 'Array' ? Array.isArray(a) : typeof a === TYPES[type]),
    stringContaining: (a, b) => typeof a === 'string' && a.includes(b),
    stringMatching: (a, b) => typeof a === 'string' && new RegExp(b).test(a),
    arrayContaining: (a, b, lacks) =>
      !b.length || (Array.isArray(a) && b.every((wanted) => a.some((item) => equals(item, wanted, lacks)))),
    objectContaining: (a, b, lacks) =>
      isObject(a) && !Array.isArray(a) && Object.keys(b).every((key) => key in a && equals(a[key], b[key], lacks)),
  };

  function includes(a, b, lacks) {
    if (!isObject(a) || !isObject(b) || ASYMMETRIC in b) return equals(a, b, lacks);
    if (Array.isArray(b)) return Array.isArray(a) && a.length === b.length && b.every((one, n) => includes(a[n], one, lacks));
    if (!isPlain(b)) lacks('a comparison of objects that are no plain data')();
    return Object.keys(b).every((key) => key in a && includes(a[key], b[key], lacks));
  }

  function hasProperty(a, [path, ...wanted], lacks) {
    if (a == null) return undefined;
    let found = a;
    for (const key of Array.isArray(path) ? path : path.match(/[^.[\]]+/g)) {
      if (found == null || !(key in Object(found))) return false;
      found = found[key];
    }
    return !wanted.length || equals(found, wanted[0], lacks);
  }

  function equals(a, b, lacks, isStrict) {
    if (isObject(b) && ASYMMETRIC in b) return LOOSE[b[ASYMMETRIC]](a, b.sample, lacks) !== b.negated;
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
    toMatchObject: (a, [b], lacks) => (isObject(a) && isObject(b) ? includes(a, b, lacks) : undefined),
    toContainEqual: (a, [b], lacks) => (a == null ? undefined : Array.from(a).some((item) => equals(item, b, lacks))),
    toHaveProperty: hasProperty,
    toBeCloseTo: (a, [b, digits = 2]) =>
      typeof a === 'number' && typeof b === 'number' ? a === b || Math.abs(a - b) < 10 ** -digits / 2 : undefined,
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
