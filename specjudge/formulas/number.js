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
