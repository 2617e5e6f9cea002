import { up, type UpOptions, type UpResult } from '../up.js';
import { Announcers } from './announcers.js';

interface UpWithDingOptions extends Omit<UpOptions, 'onAgent'> {
  onDingFailure: (busId: string, message: string) => void;
}

/** `up`, with each agent told of its mail. The supervisor lies below ding, and so cannot do this itself. */
export function upWithDing({ onDingFailure, ...options }: UpWithDingOptions): Promise<UpResult> {
  const announcers = new Announcers(onDingFailure);
  return up({
    ...options,
    onAgent: (declarations, busId) => announcers.update(declarations, busId),
  }).finally(() => announcers.close());
}
