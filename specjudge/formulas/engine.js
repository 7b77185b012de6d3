// Answers the requests of engine.py. Requests and answers are JSON, and nothing is kept between them.
const answer = (() => {
  'use strict';
  const compile = Function;
  let urls, interruption;

  // Ends the work with this answer, even if the formula catches the error.
  function interrupt(result) {
    interruption ??= result;
    throw new Error('interrupted');
  }
  const lacks = (what) => () => interrupt({ limit: `it uses ${what}` });

  class URL {
    constructor(text, base) {
      const key = JSON.stringify([String(text), base === undefined ? null : String(base)]);
      if (!Object.hasOwn(urls, key)) interrupt({ urls: [key] });
      if (!urls[key]) throw new TypeError('Invalid URL');
      const { query, ...parts } = urls[key];
      const getAll = (name) => query.filter(([key]) => key === String(name)).map(([, value]) => value);
      const readers = {
        getAll,
        get: (name) => getAll(name)[0] ?? null,
        has: (name, value) => getAll(name).some((one) => value === undefined || one === String(value)),
        size: query.length,
        [Symbol.iterator]: () => query.map((pair) => [...pair]).values(),
      };
      const read = (_, name) => (Object.hasOwn(readers, name) ? readers[name] : lacks('more of searchParams')());
      for (const [name, value] of Object.entries({ ...parts, searchParams: new Proxy(new (class {})(), { get: read }) }))
        Object.defineProperty(this, name, { value });
    }
    toString() { return this.href; }
    toJSON() { return this.href; }
  }

  // A changed list is a new value of the plan, so the change is made on a copy.
  function copyOf(value) {
    if (Array.isArray(value)) return Object.assign(value.slice(), value);
    return [Set, Map, Date].includes(value.constructor) ? new value.constructor(value) : lacks('a changed object')();
  }

  const FIELD = { writable: true, enumerable: true, configurable: true };
  const SPECIAL = { undefined: undefined, NaN: NaN, Infinity: Infinity, '-Infinity': -Infinity, '-0': -0 };

  // Objects travel as a numbered list, so that both sides know which of them are one and the same.
  class Heap {
    constructor(entries, makeFunction) {
      const refuse = new Proxy({}, { get: () => lacks('a value that is not known') });
      this.given = entries;
      this.objects = entries.map((entry, index) => {
        if (entry.callback) return makeFunction(index);
        if (entry.opaque) return new Proxy(entry.opaque === 'function' ? () => {} : {}, refuse);
        return entry.regex ? new RegExp(...entry.regex) : entry.items ? [] : {};
      });
      this.numbers = new Map(this.objects.map((object, index) => [object, index]));
      entries.forEach(({ items, fields }, index) => {
        for (const [key, value] of items?.entries() ?? fields ?? [])
          Object.defineProperty(this.objects[index], key, { ...FIELD, value: this.decode(value) });
      });
    }
    decode(value) {
      if (value === null || typeof value !== 'object') return value;
      return 'ref' in value ? this.objects[value.ref] : SPECIAL[value.special];
    }
    encode(value) {
      if (['bigint', 'symbol'].includes(typeof value)) lacks(`a ${typeof value}`)();
      const special = Object.keys(SPECIAL).find((name) => Object.is(SPECIAL[name], value));
      if (special) return { special };
      if (Object(value) !== value) return value;
      if (!this.numbers.has(value)) this.numbers.set(value, this.objects.push(value) - 1);
      return { ref: this.numbers.get(value) };
    }
    entries() {
      const entries = [];
      for (const object of this.objects) {
        const given = this.given[entries.length];
        entries.push(given && !given.items && !given.fields ? given : this.entry(object));
      }
      return entries;
    }
    entry(object) {
      const keys = Object.keys(object);
      if (object instanceof RegExp) return { regex: [object.source, object.flags] };
      if (Array.isArray(object) && keys.length === object.length && keys.every((key, index) => key === `${index}`))
        return { items: object.map((item) => this.encode(item)) };
      if (Object.getPrototypeOf(object) !== Object.prototype || keys.includes('__proto__')) lacks('no plain data')();
      return { fields: keys.map((key) => [key, this.encode(object[key])]) };
    }
  }

  // Each formula is worked out once, when it is first used: a branch that was not taken has no captures.
  function reader(formulas, given) {
    const known = new Map(Object.entries(given));
    return function read(name) {
      if (!known.has(name)) {
        if (!Object.hasOwn(formulas, name)) interrupt({ missing: name });
        known.set(name, compile('$read', 'copyOf', `'use strict'; return (${formulas[name]}\n);`)(read, copyOf));
      }
      return known.get(name);
    };
  }

  function shown(value) {
    if (Object(value) !== value && typeof value !== 'string') return String(value);
    return value instanceof RegExp ? String(value) : JSON.stringify(value instanceof Set || value instanceof Map ? [...value] : value);
  }

  const operations = {
    // Runs `code` on `$`, the operands. The first callback that has no answer yet is handed back to the caller.
    apply({ code, operands, heap: entries, answers }) {
      let calls = 0;
      const heap = new Heap(entries, (index) => (...args) => {
        if (calls < answers.length) return heap.decode(answers[calls++]);
        interrupt({ callback: index, args: args.map((one) => heap.encode(one)), heap: heap.entries() });
      });
      const value = compile('$', `'use strict'; return (${code});`)(operands.map((one) => heap.decode(one)));
      return { value: heap.encode(value), heap: heap.entries() };
    },
    evaluate({ name, formulas, given }) {
      const heap = new Heap([]);
      return { value: heap.encode(reader(formulas, given)(name)), heap: heap.entries() };
    },
    match({ matcher, subject, expected, formulas, given }) {
      const read = reader(formulas, given);
      const [actual, wanted] = [read(subject), read(expected)];
      return { matches: MATCHERS[matcher](actual, wanted, lacks) ?? null, actual: shown(actual), expected: shown(wanted) };
    },
  };

  const noClock = lacks('the clock');
  Math.random = lacks('random numbers');
  Date.now = noClock;
  const construct = (target, args) => (args.length ? new target(...args) : noClock());
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, { apply: noClock, construct });
  globalThis.URL = URL;
  for (const name of ['setTimeout', 'clearTimeout', 'WebAssembly', 'SharedArrayBuffer', 'Atomics', 'Temporal'])
    globalThis[name] = undefined;
  // One formula must not change what the next one sees.
  for (const name of Object.getOwnPropertyNames(globalThis).filter((name) => name !== 'globalThis')) {
    Object.freeze(globalThis[name]?.prototype);
    Object.freeze(globalThis[name]);
    Object.defineProperty(globalThis, name, { writable: false, configurable: false });
  }

  return (request, longest) => {
    let operation, details, result;
    [operation, details, urls] = JSON.parse(request);
    interruption = undefined;
    try {
      result = operations[operation](details);
    } catch (error) {
      const isOurs = error instanceof ReferenceError || /call stack|Invalid string length/.test(error?.message);
      result = isOurs ? { limit: String(error) } : { thrown: String(error) };
    }
    const text = JSON.stringify(interruption ?? result);
    return text.length > longest ? JSON.stringify({ limit: 'its value is too long' }) : text;
  };
})();
