#include "fuzz/worker/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

bool send_all(int socket, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t sent = send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    if (sent > 0) done += (size_t)sent;
  }
  return true;
}

bool receive_all(int socket, void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = recv(socket, (char *)bytes + done, size - done, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return false;
    if (got > 0) done += (size_t)got;
  }
  return true;
}

char *receive_text(int socket, size_t bytes) {
  char *text = must(calloc(bytes + 1, 1));
  if (receive_all(socket, text, bytes)) return text;
  free(text);
  return NULL;
}

typedef struct {
  char byte;
  struct iovec data;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} message_buffer;

static struct msghdr message_in(message_buffer *e) {
  *e = (message_buffer){.data = {&e->byte, 1}};
  return (struct msghdr){.msg_iov = &e->data,
                         .msg_iovlen = 1,
                         .msg_control = e->control,
                         .msg_controllen = sizeof e->control};
}

bool send_sized_text(int socket, const char *text) {
  const size_t bytes = strlen(text);
  return send_all(socket, &bytes, sizeof bytes) && send_all(socket, text, bytes);
}

char *receive_sized_text(int socket) {
  size_t bytes;
  return receive_all(socket, &bytes, sizeof bytes) ? receive_text(socket, bytes) : NULL;
}

bool send_target(int socket, const target *t) {
  return send_all(socket, t, sizeof *t) && (!t->origin || send_sized_text(socket, t->origin));
}

bool receive_target(int socket, target *t) {
  const bool received = receive_all(socket, t, sizeof *t), has_origin = received && t->origin;
  t->origin = has_origin ? receive_sized_text(socket) : NULL;
  return received && (!has_origin || t->origin);
}

bool send_descriptor(int socket, int fd) {
  message_buffer e;
  const struct msghdr message = message_in(&e);
  struct cmsghdr *header = (struct cmsghdr *)e.control;
  header->cmsg_len = CMSG_LEN(sizeof fd);
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  memcpy(e.control + CMSG_LEN(0), &fd, sizeof fd);
  return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == 1;
}

int receive_descriptor(int socket) {
  message_buffer e;
  struct msghdr message = message_in(&e);
  int fd = -1;
  if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) == 1 &&
      message.msg_controllen)
    memcpy(&fd, e.control + CMSG_LEN(0), sizeof fd);
  return fd;
}

bool send_case(int socket, const signature *sig, const test_case *c) {
  bool sent = send_all(socket, c, sizeof *c);
  for (const case_tensor *t = c->tensors; sent && t < c->tensors + sig->operand_count; t++)
    if (t->values) sent = send_all(socket, t->values, (size_t)tensor_bytes(t));
  return sent;
}

bool receive_case(int socket, const signature *sig, test_case *c, value_set *storage) {
  bool got = receive_all(socket, c, sizeof *c);
  for (int i = 0; got && i < sig->operand_count; i++) {
    case_tensor *t = &c->tensors[i];
    if (!t->values) continue;
    t->values = value_set_reserve(storage, i, tensor_bytes(t));
    got = receive_all(socket, storage->of[i], (size_t)tensor_bytes(t));
  }
  return got;
}

bool send_values(int socket, const test_case *c, operand_set which, const value_set *values) {
  for (int i = 0; next_operand(which, &i); i++)
    if (!send_all(socket, values->of[i], (size_t)tensor_bytes(&c->tensors[i]))) return false;
  return true;
}

bool receive_values(int socket, const signature *sig, const test_case *c, operand_set which,
                    value_set *values) {
  value_set_fit(values, sig, c);
  for (int i = 0; next_operand(which, &i); i++)
    if (!receive_all(socket, values->of[i], (size_t)tensor_bytes(&c->tensors[i]))) return false;
  return true;
}
