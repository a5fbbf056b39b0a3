import { JmespathSyntaxError } from './errors.ts';
import { tokenize, type Token } from './lexer.ts';
import { MAX_EXPRESSION_DEPTH, MAX_EXPRESSION_LENGTH } from './limits.ts';
import { CURRENT, chain, type CallArgument, type Node } from './syntax-tree.ts';

const POWER = { pipe: 1, or: 2, and: 3, comparison: 5, flatten: 9, star: 20, filter: 21, dot: 40, not: 45, index: 55 };

/** How tightly each token binds what stands to its left. Any other token ends an expression. */
const INFIX_POWER: Partial<Record<Token['type'], number>> = {
  '|': POWER.pipe,
  '||': POWER.or,
  '&&': POWER.and,
  '==': POWER.comparison,
  '!=': POWER.comparison,
  '<': POWER.comparison,
  '<=': POWER.comparison,
  '>': POWER.comparison,
  '>=': POWER.comparison,
  '[]': POWER.flatten,
  '[?': POWER.filter,
  '.': POWER.dot,
  '[': POWER.index,
};

export function parse(source: string): Node {
  if (source.length > MAX_EXPRESSION_LENGTH) {
    const reason = `The expression exceeds the limit of ${MAX_EXPRESSION_LENGTH} characters`;
    throw new JmespathSyntaxError(reason, MAX_EXPRESSION_LENGTH + 1);
  }
  return new Parser(source).whole();
}

/** A Pratt parser. Like Kyverno's, it lets the commas between arguments and between members be left out. */
class Parser {
  readonly #tokens: Token[];
  readonly #end: Token;
  #position = 0;
  #openExpressions = 0;
  /** Of the tallest tree finished within the open expression. `a || b || c` grows tall with no recursion here. */
  #height = 0;

  constructor(source: string) {
    this.#tokens = tokenize(source);
    this.#end = { type: 'end', column: source.length + 1 };
  }

  whole(): Node {
    return this.#enclosed('end');
  }

  #enclosed(closer: Token['type']): Node {
    const node = this.#expression(0);
    this.#expect(closer);
    return node;
  }

  #expression(power: number): Node {
    const siblingHeight = this.#height;
    this.#height = 0;
    this.#checkDepth(++this.#openExpressions);
    let node = this.#prefix(this.#next());
    this.#checkDepth(++this.#height);
    while (power < (INFIX_POWER[this.#peek().type] ?? 0)) {
      node = this.#infix(node, this.#next());
      this.#checkDepth(++this.#height);
    }
    this.#openExpressions--;
    this.#height = Math.max(this.#height, siblingHeight);
    return node;
  }

  #prefix(token: Token): Node {
    switch (token.type) {
      case 'name':
        return this.#accept('(') ? this.#call(token.name, token.column) : { kind: 'path', names: [token.name] };
      case 'quoted name':
        return { kind: 'path', names: [token.name] };
      case 'literal':
        return { kind: 'literal', value: token.value };
      case '@':
        return CURRENT;
      case '!':
        return { kind: 'not', subject: this.#expression(POWER.not) };
      case '(':
        return this.#enclosed(')');
      case '{':
        return this.#object();
      case '*':
        return this.#projection({ kind: 'values', subject: CURRENT }, POWER.star);
      case '[]':
      case '[?':
        return this.#infix(CURRENT, token);
      case '[': {
        const { type } = this.#peek();
        const selects = type === 'number' || type === ':' || (type === '*' && this.#peek(1).type === ']');
        return selects ? this.#bracket(CURRENT) : this.#list();
      }
      default:
        throw unexpected(token, 'an expression');
    }
  }

  #infix(left: Node, token: Token): Node {
    switch (token.type) {
      case '.':
        if (this.#accept('*')) return this.#projection({ kind: 'values', subject: left }, POWER.dot);
        return chain(left, this.#afterDot(POWER.dot));
      case '[':
        return this.#bracket(left);
      case '[]':
        return this.#projection({ kind: 'flatten', subject: left }, POWER.flatten);
      case '[?':
        return this.#projection(left, POWER.filter, this.#enclosed(']'));
      case '|':
        return { kind: 'pipe', left, right: this.#expression(POWER.pipe) };
      case '||':
        return { kind: 'or', left, right: this.#expression(POWER.or) };
      case '&&':
        return { kind: 'and', left, right: this.#expression(POWER.and) };
      case '==':
      case '!=':
      case '<':
      case '<=':
      case '>':
      case '>=':
        return { kind: 'comparison', comparator: token.type, left, right: this.#expression(POWER.comparison) };
      default:
        throw unexpected(token, 'an operator');
    }
  }

  #projection(subject: Node, power: number, condition?: Node): Node {
    const { type } = this.#peek();
    let body = CURRENT;
    if (type === '[' || type === '[?') body = this.#expression(power);
    else if (this.#accept('.')) body = this.#afterDot(power);
    return { kind: 'projection', subject, condition, body };
  }

  #afterDot(power: number): Node {
    if (this.#accept('[')) return this.#list();
    if (this.#accept('{')) return this.#object();
    const token = this.#peek();
    if (token.type === 'name' || token.type === 'quoted name' || token.type === '*') return this.#expression(power);
    throw unexpected(token, "a name, '*', '[' or '{'");
  }

  /** After the `[` of `[*]`, `[1]` or `[1:2:3]`. */
  #bracket(subject: Node): Node {
    if (this.#accept('*')) {
      this.#expect(']');
      return this.#projection(subject, POWER.star);
    }
    const start = this.#optionalNumber();
    if (!this.#accept(':')) {
      if (start === undefined) throw unexpected(this.#peek(), "a number, ':' or '*'");
      this.#expect(']');
      return { kind: 'index', subject, index: start };
    }
    const stop = this.#optionalNumber();
    const step = this.#accept(':') ? this.#optionalNumber() : undefined;
    this.#expect(']');
    return this.#projection({ kind: 'slice', subject, start, stop, step }, POWER.star);
  }

  #list(): Node {
    const items = [this.#expression(0)];
    while (this.#accept(',')) items.push(this.#expression(0));
    this.#expect(']');
    return { kind: 'list', items };
  }

  #object(): Node {
    const members: [string, Node][] = [];
    do {
      const key = this.#next();
      if (key.type !== 'name' && key.type !== 'quoted name') throw unexpected(key, 'a name');
      this.#expect(':');
      members.push([key.name, this.#expression(0)]);
    } while (this.#accept(',') || !this.#accept('}'));
    return { kind: 'object', members };
  }

  #call(name: string, column: number): Node {
    const given: CallArgument[] = [];
    while (!this.#accept(')')) {
      given.push({ column: this.#peek().column, isReference: this.#accept('&'), node: this.#expression(0) });
      this.#accept(',');
    }
    return { kind: 'call', name, arguments: given, column };
  }

  #optionalNumber(): number | undefined {
    const token = this.#peek();
    if (token.type !== 'number') return undefined;
    this.#position++;
    return token.value;
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#end;
  }

  #next(): Token {
    return this.#tokens[this.#position++] ?? this.#end;
  }

  #accept(type: Token['type']): boolean {
    if (this.#peek().type !== type) return false;
    this.#position++;
    return true;
  }

  #expect(type: Token['type']): void {
    if (!this.#accept(type)) throw unexpected(this.#peek(), describe(type));
  }

  #checkDepth(depth: number): void {
    if (depth <= MAX_EXPRESSION_DEPTH) return;
    const reason = `The expression is nested beyond the limit of ${MAX_EXPRESSION_DEPTH} levels`;
    throw new JmespathSyntaxError(reason, this.#peek().column);
  }
}

function unexpected(token: Token, wanted: string): JmespathSyntaxError {
  return new JmespathSyntaxError(`Expected ${wanted} but found ${describe(token.type)}`, token.column);
}

function describe(type: Token['type']): string {
  if (type === 'end') return 'the end';
  return /^\w/.test(type) ? `a ${type}` : `'${type}'`;
}
