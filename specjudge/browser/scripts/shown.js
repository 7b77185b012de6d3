// The visible text of each element, and whether it is, holds or lies in one of `others`.
(elements, others) => {
  const whyUnseen = UNSEEN;
  const textOf = (one) => {
    if (one instanceof HTMLSelectElement) return [...one.selectedOptions].map((option) => option.label).join(' ');
    if (one.type === 'password') return '•'.repeat(one.value.length);
    if (one.matches('input, textarea')) return one.value;
    return ['', 'a transparent control'].includes(whyUnseen(one)) ? (one.innerText ?? one.textContent) : '';
  };
  const overlaps = (one) => others.some((other) => other.contains(one) || one.contains(other));
  return elements.map((one) => [textOf(one).replace(/[ \t\r\n]+/g, ' ').trim(), overlaps(one)]);
}
