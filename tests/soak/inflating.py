"""A small gzipped request that inflates to 1.5 GB, sent as raw HTTP/2: gRPC would compress it anew for each call."""

import functools
import socket
import struct
import urllib.parse
import zlib

import grpc

MEGABYTES = 1500
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, RST_STREAM, SETTINGS, PING, WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
END_STREAM, ACK, END_HEADERS = 1, 1, 4
HEADER_TABLE_SIZE, INITIAL_WINDOW_SIZE = 1, 4
FIRST_WINDOW, FRAME_BYTES = 65_535, 16_384
STREAM = 1
CODES = {code.value[0]: code.name for code in grpc.StatusCode}


@functools.cache
def message():
    """After a full flush deflate starts afresh, so one megabyte is compressed and then repeated."""
    zeros = bytes(1_000_000)
    deflate = zlib.compressobj(9, wbits=-15)
    block = deflate.compress(zeros) + deflate.flush(zlib.Z_FULL_FLUSH)
    checksum = functools.reduce(lambda crc, _: zlib.crc32(zeros, crc), range(MEGABYTES), 0)
    header = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
    body = header + block * MEGABYTES + deflate.flush() + struct.pack("<II", checksum, MEGABYTES * len(zeros))
    return struct.pack(">BI", 1, len(body)) + body


def frame(kind, flags, stream, payload=b""):
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def write_headers(headers):
    """As HPACK literals, which must be under 127 bytes each."""
    return b"".join(b"\0" + b"".join(bytes([len(text)]) + text.encode() for text in pair) for pair in headers)


def read_headers(block):
    """Those with literal names. That is all of gRPC's own, when it is allowed no table."""
    data = iter(block)

    def integer(first, bits):
        value, shift = first & (1 << bits) - 1, 0
        more = value == (1 << bits) - 1
        while more:
            byte = next(data)
            value, shift, more = value + ((byte & 127) << shift), shift + 7, byte & 128
        return value

    def string():
        first = next(data)
        assert first < 128, "the server used Huffman coding, which this client cannot read"
        return bytes(next(data) for _ in range(integer(first, 7))).decode()

    headers = {}
    for first in data:
        if first & 0x80 or first & 0xE0 == 0x20:  # A whole header from a table, or the table's size.
            integer(first, 7 if first & 0x80 else 5)
        else:
            name = integer(first, 6 if first & 0x40 else 4) or string()
            headers[name] = string()
    return headers


def connect(address):
    if not address.startswith("unix:"):
        return socket.create_connection(address.rsplit(":", 1))
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address.removeprefix("unix:"))
    return connection


def exchange(connection, incoming, headers):
    def send(*parts):
        connection.sendall(frame(*parts))

    connection.sendall(PREFACE)
    send(SETTINGS, 0, 0, struct.pack(">HI", HEADER_TABLE_SIZE, 0))
    unsent = memoryview(message())
    initial_window, windows, is_open = FIRST_WINDOW, {0: FIRST_WINDOW, STREAM: FIRST_WINDOW}, False
    while len(head := incoming.read(9)) == 9:
        kind, flags, stream = struct.unpack(">BBI", head[3:])
        payload = incoming.read(int.from_bytes(head[:3], "big"))
        if kind == SETTINGS and not flags & ACK:
            window = dict(struct.iter_unpack(">HI", payload)).get(INITIAL_WINDOW_SIZE, initial_window)
            windows[STREAM] += window - initial_window
            initial_window = window
            send(SETTINGS, ACK, 0)
        elif kind == SETTINGS and not is_open:  # The server now knows that it has no table.
            send(HEADERS, END_HEADERS, STREAM, write_headers(headers))
            is_open = True
        elif kind == PING and not flags & ACK:
            send(PING, ACK, 0, payload)
        elif kind == WINDOW_UPDATE:
            windows[stream] += int.from_bytes(payload, "big")
        elif kind == HEADERS and flags & END_STREAM:
            trailers = read_headers(payload)
            return CODES[int(trailers["grpc-status"])], urllib.parse.unquote(trailers.get("grpc-message", ""))
        elif kind == RST_STREAM:
            break
        while is_open and (size := min(len(unsent), FRAME_BYTES, *windows.values())) > 0:
            send(DATA, END_STREAM if size == len(unsent) else 0, STREAM, unsent[:size])
            unsent = unsent[size:]
            windows = {key: window - size for key, window in windows.items()}
    # Hanging up before the call began is no answer to it.
    return "DROPPED" if is_open else "UNAVAILABLE", "the connection was closed"


def call(address, method, metadata, timeout):
    """The status and its message. DROPPED stands for a stream or connection that the server ended without one."""
    headers = [(":method", "POST"), (":scheme", "http"), (":path", method), (":authority", "localhost")]
    headers += [("te", "trailers"), ("content-type", "application/grpc"), ("grpc-encoding", "gzip"), *metadata]
    try:
        with connect(address) as connection, connection.makefile("rb") as incoming:
            connection.settimeout(timeout)
            return exchange(connection, incoming, headers)
    except (BrokenPipeError, ConnectionResetError) as error:
        return "DROPPED", str(error)
    except TimeoutError:
        return "DEADLINE_EXCEEDED", ""
    except OSError as error:
        return "UNAVAILABLE", str(error)
