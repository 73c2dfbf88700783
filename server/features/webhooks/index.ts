export type { Hint, Hints, Subscriber } from './subscriber';
