import { functionSignatures, JmespathError, parseExpression } from '@reeve/jmespath';
import { InputError, readDocument, readText, search, STANDARD_INPUT } from '@reeve/offline';
import { printData, printLines } from '../output.ts';
import { printableJson } from '../printable.ts';
import { orBadInput } from './bad-input.ts';
import type { QueryFlags } from './jp-command.ts';

function announced(file: string, what: string): string {
  if (file === STANDARD_INPUT && process.stdin.isTTY) console.error(`Type ${what}, then press Ctrl+D.`);
  return file;
}

function expressionsOf(given: string[], files: string[] = []): string[] {
  const sources = given.length + files.length > 0 ? files : [STANDARD_INPUT];
  return [...given, ...sources.map((file) => readText(announced(file, 'an expression')).trim())];
}

export function query(given: string[], { input, query: files = [], compact, unquoted }: QueryFlags): Promise<number> {
  return orBadInput(() => {
    if (given.length + files.length === 0 && !input) throw new InputError('give an expression, or --input');
    const expressions = expressionsOf(given, files);
    const document = readDocument(announced(input ?? STANDARD_INPUT, 'a document'));
    for (const expression of expressions) {
      const result = search(expression, document, expression);
      printLines([`# ${expression}`]);
      console.log(unquoted && typeof result === 'string' ? result : printableJson(result, compact ? undefined : 2));
    }
    return 0;
  });
}

export function parse(given: string[], files?: string[]): Promise<number> {
  return orBadInput(() => {
    for (const expression of expressionsOf(given, files)) {
      try {
        const tree = parseExpression(expression);
        printLines([`# ${expression}`]);
        printData(tree, 'yaml');
      } catch (error) {
        throw error instanceof JmespathError ? new InputError(`${expression}: ${error.message}`) : error;
      }
    }
    return 0;
  });
}

export function describeFunctions(names: string[]): Promise<number> {
  return orBadInput(() => {
    const signatures = functionSignatures();
    const unknown = names.find((name) => !signatures.has(name));
    if (unknown !== undefined) throw new InputError(`there is no function "${unknown}"`);
    const chosen = names.length > 0 ? names : [...signatures.keys()].sort();
    printLines(chosen.flatMap((name) => [`Name: ${name}`, `  Signature: ${signatures.get(name)}`, '']));
    return 0;
  });
}
