/** Gives the reasons why a text is not of some format, in the API server's words, which policies pass on to users. */
export type Validator = (text: string) => string[];

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const NAME = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const ALPHANUMERIC_ENDS = 'must start and end with an alphanumeric character';

const subdomain = validator(253, `${LABEL}(\\.${LABEL})*`, [
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
]);
const labelSyntax = validator(63, LABEL, [
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ALPHANUMERIC_ENDS}`,
  'my-name',
  '123-abc',
]);
const label: Validator = (text) => {
  const problems = labelSyntax(text);
  if (!text.includes('.') || subdomain(text).length > 0) return problems;
  return [...problems.slice(0, -1), 'must not contain dots'];
};
const serviceLabel = validator(63, '[a-z]([-a-z0-9]*[a-z0-9])?', [
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  'my-name',
  'abc-123',
]);
const NAME_RULE = `must consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`;
const namePart = validator(63, NAME, [NAME_RULE, 'MyName', 'my.name', '123-abc']);

export const NAME_FORMATS = {
  dns1123Label: label,
  dns1123Subdomain: subdomain,
  dns1035Label: serviceLabel,
  dns1123LabelPrefix: asPrefix(label),
  dns1123SubdomainPrefix: asPrefix(subdomain),
  dns1035LabelPrefix: asPrefix(serviceLabel),
  qualifiedName,
  labelValue: validator(63, `(${NAME})?`, [
    `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`,
    'MyValue',
    'my_value',
    '12345',
  ]),
} satisfies Record<string, Validator>;

function validator(maxLength: number, syntax: string, [rule, ...examples]: string[]): Validator {
  const pattern = new RegExp(`^(?:${syntax})$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  return (text) => [
    ...(Buffer.byteLength(text) > maxLength ? [`must be no more than ${maxLength} characters`] : []),
    ...(pattern.test(text) ? [] : [`${rule} (e.g. ${shown}regex used for validation is '${syntax}')`]),
  ];
}

/** A prefix may end in a dash. Kubernetes puts one letter in place of the dash and the character before it. */
function asPrefix(validate: Validator): Validator {
  return (text) => validate(text.length > 1 && text.endsWith('-') ? `${text.slice(0, -2)}a` : text);
}

function qualifiedName(text: string): string[] {
  const parts = text.split('/');
  const name = parts.pop() ?? '';
  const [prefix] = parts;
  if (parts.length > 1) {
    const rule = namePart('').join('');
    return [`a qualified name ${rule} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`];
  }
  const ofPrefix = prefix === undefined ? [] : prefix === '' ? ['must be non-empty'] : subdomain(prefix);
  const ofName = [...(name === '' ? ['must be non-empty'] : []), ...namePart(name)];
  return [...ofPrefix.map((problem) => `prefix part ${problem}`), ...ofName.map((problem) => `name part ${problem}`)];
}
