// Each text that the walk gives carries a number, and so does each reply of the model's. Nothing else looks like them.

export const markOf = (number) => `zq${number}k`;
export const marksIn = (text) => [...text.matchAll(/zq(\d+)k/g)].map(([, number]) => Number(number));

export const replyText = (serial) => `Reply ${serial} ends.`;
export const REPLY = /Reply (\d+) ends\./g;
export const repliesIn = (text) => [...text.matchAll(REPLY)].map(([, serial]) => Number(serial));
