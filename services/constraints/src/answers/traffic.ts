import type { Constraint } from '@reeve/constraints';

/** What an error says of a connection that failed. */
export interface Traffic {
  direction: 'egress' | 'ingress';
  port?: number;
  protocol: 'TCP' | 'UDP';
  /** The other end answered that nothing listens. Most network plugins drop what they forbid, which shows as a timeout. */
  wasRefused: boolean;
}

const FAILURE =
  /connection (refused|reset|timed? ?out)|connect(ion)?[ _]?timeout|(network|host) (is )?unreachable|no route to host|dial (tcp|udp)|i\/o timeout|\bE(CONNREFUSED|TIMEDOUT|HOSTUNREACH|NETUNREACH|AI_AGAIN)\b|failed to connect|could not (resolve|connect)|name resolution|network ?polic|\b(egress|ingress)\b/i;
const INBOUND = /\b(ingress|inbound|incoming)\b/i;
/** Clients name their own end first, as in `read udp 10.0.0.5:41234->10.96.0.10:53`. */
const PORTS = [/->\S{1,60}:(\d{1,5})\b/, /\bport[ =:]{1,2}(\d{1,5})\b/i, /(?:[a-z\]]|\.\d{1,3}):(\d{1,5})\b(?!:\d)/i];
const NAME_LOOKUP = /\blookup \S+|could not resolve|name resolution|EAI_AGAIN/i;
const SCHEME_PORTS: Record<string, number> = { http: 80, https: 443 };

/** An error is printed by the side that dials, so it is about egress unless it says otherwise. */
export function readTraffic(text: string): Traffic | undefined {
  if (!FAILURE.test(text)) return undefined;
  const direction = INBOUND.test(text) && !/\b(egress|dial)\b/i.test(text) ? 'ingress' : 'egress';
  const wasRefused = /connection refused|ECONNREFUSED/i.test(text);
  if (NAME_LOOKUP.test(text)) return { direction: 'egress', port: 53, protocol: 'UDP', wasRefused };
  // What comes before, such as `main.go:42`, is the log line's own.
  const rest = text.slice(Math.max(0, text.search(/dial (tcp|udp)/i))).replace(/\.(go|py|js|ts|java|rb|rs):\d+/g, '');
  const written = PORTS.map((pattern) => Number(pattern.exec(rest)?.[1])).find((port) => port > 0 && port < 65_536);
  const port = written ?? SCHEME_PORTS[/\b(https?):\/\//.exec(text)?.[1] ?? ''];
  return { direction, port, protocol: /\budp\b/i.test(text) ? 'UDP' : 'TCP', wasRefused };
}

/** Whether some rule may allow the port, to or from some peer. A port's name could stand for any number. */
export function mayAllow(
  { ports = [], details }: Pick<Constraint, 'ports' | 'details'>,
  { port = 0, protocol }: Traffic,
): boolean {
  if (details.allowsAllPorts === true) return true;
  return ports.some((entry) => {
    const [range = '', own = 'TCP'] = entry.split('/');
    const [, from, to = from] = /^(\d+)(?:-(\d+))?$/.exec(range) ?? [];
    return [protocol, 'ANY'].includes(own) && (!from || (Number(from) <= port && port <= Number(to)));
  });
}
