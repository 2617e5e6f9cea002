// Each text that the walk gives carries a number, and so does each reply of the model's. Nothing else looks like them.
// A mark has capitals, since Claude Code names a plan's file after a prompt, in lower case.

export const markOf = (number) => `Zq${number}K`;
export const marksIn = (text) => [...text.matchAll(/Zq(\d+)K/g)].map(([, number]) => Number(number));

export const replyText = (serial) => `Reply ${serial} ends.`;
export const REPLY = /Reply (\d+) ends\./g;
export const repliesIn = (text) => [...text.matchAll(REPLY)].map(([, serial]) => Number(serial));
