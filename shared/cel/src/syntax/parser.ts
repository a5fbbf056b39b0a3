import { CelCompileError, type Position } from '../errors.ts';
import { MAX_DEPTH, MAX_EXPRESSION_LENGTH } from '../limits.ts';
import { Uint, double, int } from '../values/numbers.ts';
import type { Value } from '../values/value.ts';
import { syntaxError, tokenize, type Token } from './lexer.ts';
import { qualifiedName, type Node } from './tree.ts';

/** From the loosest to the tightest. */
const BINARY_OPERATORS = [
  ['==', '!=', '<', '<=', '>', '>=', 'in'],
  ['+', '-'],
  ['*', '/', '%'],
];
const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);
/** These may name a field, but not a variable or a global function. */
const RESERVED = new Set(
  'as break const continue else for function if import let loop namespace package return var void while'.split(' '),
);

/** Throws a `CelCompileError`, and nothing else. */
export function parse(source: string): Node {
  if (source.length > MAX_EXPRESSION_LENGTH) {
    const reason = `the expression exceeds the limit of ${MAX_EXPRESSION_LENGTH} characters`;
    throw new CelCompileError(reason, { line: 1, column: 1 });
  }
  return new Parser(tokenize(source)).whole();
}

export function tooDeep(at: Position): CelCompileError {
  return new CelCompileError(`the expression exceeds the limit of ${MAX_DEPTH} levels of nesting`, at);
}

class Parser {
  readonly #tokens: readonly Token[];
  #index = 0;
  #depth = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  whole(): Node {
    const node = this.#expression();
    if (this.#next.kind !== 'end') throw this.#unexpected('an operator');
    return node;
  }

  get #next(): Token {
    return this.#tokens[this.#index] as Token;
  }

  #expression(): Node {
    if (++this.#depth > MAX_DEPTH) throw tooDeep(this.#next.at);
    let node = this.#logic('||');
    const { at } = this.#next;
    if (this.#accept('?')) {
      const whenTrue = this.#logic('||');
      this.#expect(':');
      node = { kind: 'conditional', at, condition: node, whenTrue, whenFalse: this.#expression() };
    }
    this.#depth--;
    return node;
  }

  #logic(operator: '&&' | '||'): Node {
    const operands: Node[] = [];
    do operands.push(operator === '||' ? this.#logic('&&') : this.#binary(0));
    while (this.#accept(operator));
    const first = operands[0] as Node;
    return operands.length === 1 ? first : { kind: 'logic', at: first.at, operator, operands };
  }

  #binary(level: number): Node {
    const operators = BINARY_OPERATORS[level];
    if (operators === undefined) return this.#unary();
    let node = this.#binary(level + 1);
    while (operators.includes(this.#next.text)) {
      const { text, at } = this.#take();
      node = { kind: 'call', at, name: text === 'in' ? '@in' : `_${text}_`, args: [node, this.#binary(level + 1)] };
    }
    return node;
  }

  #unary(): Node {
    const { text, at } = this.#next;
    if ((text !== '!' && text !== '-') || this.#atNegativeNumber()) return this.#member();
    let count = 0;
    while (this.#accept(text)) count++;
    const operand = this.#member();
    return count % 2 === 0 ? operand : { kind: 'call', at, name: `${text}_`, args: [operand] };
  }

  #member(): Node {
    let node = this.#primary();
    for (;;) {
      const { at } = this.#next;
      if (this.#accept('.')) {
        node = this.#selection(node, at);
      } else if (this.#accept('[')) {
        const optional = this.#accept('?');
        node = { kind: 'index', at, target: node, optional, key: this.#expression() };
        this.#expect(']');
      } else {
        const name = this.#next.text === '{' ? qualifiedName(node) : undefined;
        if (name === undefined) return node;
        node = this.#struct(name);
      }
    }
  }

  #selection(target: Node, at: Position): Node {
    const optional = this.#accept('?');
    const callable = !optional && this.#next.kind === 'word';
    const field = this.#fieldName();
    if (callable && this.#accept('(')) return { kind: 'call', at, target, name: field, args: this.#arguments() };
    return { kind: 'select', at, target, field, optional };
  }

  #primary(): Node {
    const { kind, text, at, value = CONSTANTS.get(text) } = this.#next;
    if (value !== undefined) return { kind: 'literal', at: this.#take().at, value };
    if (kind === 'int' || kind === 'uint' || kind === 'double' || this.#atNegativeNumber()) {
      const negative = this.#accept('-');
      return { kind: 'literal', at, value: numberFrom(this.#take(), negative) };
    }
    if (this.#accept('(')) {
      const inner = this.#expression();
      this.#expect(')');
      return inner;
    }
    if (this.#accept('[')) {
      return { kind: 'list', at, items: this.#items(']', (optional) => ({ optional, value: this.#expression() })) };
    }
    if (this.#accept('{')) {
      const entries = this.#items('}', (optional) => ({ optional, key: this.#expression(), value: this.#value() }));
      return { kind: 'map', at, entries };
    }
    return this.#nameOrCall();
  }

  /** A leading dot stays in a variable's name: it looks past the variables of comprehensions. */
  #nameOrCall(): Node {
    const dot = this.#accept('.') ? '.' : '';
    const { kind, text, at } = this.#next;
    if (kind !== 'word' || text === 'in') throw this.#unexpected('an expression');
    if (RESERVED.has(text)) throw new CelCompileError(`reserved identifier: ${text}`, at);
    this.#take();
    if (this.#accept('(')) return { kind: 'call', at, name: text, args: this.#arguments() };
    return { kind: 'name', at, name: dot + text };
  }

  #struct(name: string): Node {
    const { at } = this.#take();
    const fields = this.#items('}', (optional) => ({ optional, name: this.#fieldName(), value: this.#value() }));
    return { kind: 'struct', at, name, fields };
  }

  #arguments(): Node[] {
    const args: Node[] = [];
    if (this.#accept(')')) return args;
    do args.push(this.#expression());
    while (this.#accept(','));
    this.#expect(')');
    return args;
  }

  #items<T>(closing: string, item: (optional: boolean) => T): T[] {
    const items: T[] = [];
    do {
      if (this.#next.text === closing) break;
      items.push(item(this.#accept('?')));
    } while (this.#accept(','));
    this.#expect(closing);
    return items;
  }

  #value(): Node {
    this.#expect(':');
    return this.#expression();
  }

  #fieldName(): string {
    const { kind, text } = this.#next;
    if (kind === 'quotedWord') return this.#take().text.slice(1, -1);
    if (kind !== 'word' || text === 'in' || CONSTANTS.has(text)) throw this.#unexpected('a field name');
    return this.#take().text;
  }

  #atNegativeNumber(): boolean {
    const following = this.#tokens[this.#index + 1]?.kind;
    return this.#next.text === '-' && (following === 'int' || following === 'double');
  }

  #take(): Token {
    return this.#tokens[this.#index++] as Token;
  }

  #accept(symbol: string): boolean {
    if (this.#next.text !== symbol) return false;
    this.#index++;
    return true;
  }

  #expect(symbol: string): void {
    if (!this.#accept(symbol)) throw this.#unexpected(`'${symbol}'`);
  }

  #unexpected(wanted: string): CelCompileError {
    const { kind, text, at } = this.#next;
    const found = kind === 'end' ? 'the end of the expression' : kind === 'quoted' ? 'a string' : `'${text}'`;
    return syntaxError(`expected ${wanted}, found ${found}`, at);
  }
}

function numberFrom({ kind, text, at }: Token, negative: boolean): Value {
  if (kind === 'double') {
    if (Number.isFinite(Number(text))) return double(negative ? -Number(text) : Number(text));
  } else if (kind === 'uint') {
    const value = BigInt(text.slice(0, -1));
    if (value < 2n ** 64n) return new Uint(value);
  } else {
    const value = negative ? -BigInt(text) : BigInt(text);
    if (BigInt.asIntN(64, value) === value) return int(value);
  }
  throw syntaxError(`invalid ${kind} literal`, at);
}
