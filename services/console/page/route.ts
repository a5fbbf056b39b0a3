import type { Focus } from '../src/protocol.ts';
import { Observable } from './observable.ts';

export const VIEWS = ['overview', 'requests', 'policies', 'workers', 'machines', 'results', 'constraints'] as const;
export type View = (typeof VIEWS)[number];

/** All that says what the page shows. It is kept in the URL, so that any view can be shared. */
export interface Route extends Focus {
  view: View;
  machine?: string;
}

export function queryOf(parameters: object): string {
  const given = Object.entries(parameters).filter(([, value]) => Boolean(value));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export const linkTo = ({ view, ...parameters }: Route): string => `#/${view}${queryOf(parameters)}`;

function readRoute(): Route {
  const [, name, query] = /^#\/(\w+)\??(.*)/.exec(location.hash) ?? [];
  const { state, policy, namespace, search, page, request, machine } = Object.fromEntries(new URLSearchParams(query));
  const view = VIEWS.find((each) => each === name) ?? 'overview';
  return {
    view,
    state,
    policy,
    namespace,
    search,
    request,
    machine,
    page: /^[1-9]\d{0,8}$/.test(page ?? '') ? Number(page) : undefined,
  };
}

export const route = new Observable(readRoute());
addEventListener('hashchange', () => route.set(readRoute()));

export function goTo(next: Route, { replace = false } = {}): void {
  history[replace ? 'replaceState' : 'pushState'](null, '', linkTo(next));
  route.set(next);
}
