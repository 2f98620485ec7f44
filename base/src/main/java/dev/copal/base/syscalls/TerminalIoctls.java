package dev.copal.base.syscalls;

import static dev.copal.base.syscalls.Rules.all;
import static dev.copal.base.syscalls.Rules.field;
import static dev.copal.base.syscalls.Rules.fixed;
import static dev.copal.base.syscalls.Sizes.INT;
import static dev.copal.base.syscalls.Sizes.SERIAL_ICOUNTER_STRUCT;
import static dev.copal.base.syscalls.Sizes.SERIAL_RS485;
import static dev.copal.base.syscalls.Sizes.SERIAL_STRUCT;
import static dev.copal.base.syscalls.Sizes.SHORT;
import static dev.copal.base.syscalls.Sizes.TERMIO;
import static dev.copal.base.syscalls.Sizes.TERMIOS;
import static dev.copal.base.syscalls.Sizes.VT_MODE;
import static dev.copal.base.syscalls.Sizes.WINSIZE;

/** Terminals, pseudo-terminals, serial lines and consoles. */
final class TerminalIoctls {
  /** The kernel fills in the fields of struct vt_stat on either side of v_signal. */
  private static final int VT_STAT_STATE = 2 * SHORT;

  private TerminalIoctls() {}

  static void addTo(Commands requests) {
    requests
        .on("TCGETS=0x5401 TIOCGLCKTRMIOS=0x5456", fixed(2, TERMIOS))
        .on("TCGETA=0x5405", fixed(2, TERMIO))
        .on("TIOCGWINSZ=0x5413", fixed(2, WINSIZE))
        .on("TIOCGSERIAL=0x541e", fixed(2, SERIAL_STRUCT))
        .on("TIOCGICOUNT=0x545d", fixed(2, SERIAL_ICOUNTER_STRUCT))
        .on("TIOCGRS485=0x542e TIOCSRS485=0x542f", fixed(2, SERIAL_RS485))
        .on(
            """
            TIOCGPGRP=0x540f TIOCOUTQ=0x5411 TIOCMGET=0x5415 TIOCGSOFTCAR=0x5419 TIOCGETD=0x5424
            TIOCGSID=0x5429 TIOCSERGETLSR=0x5459 KDGETMODE=0x4b3b KDGKBMODE=0x4b44
            KDGKBMETA=0x4b62 VT_OPENQRY=0x5600
            """,
            fixed(2, INT))
        .on("KDGETLED=0x4b31 KDGKBTYPE=0x4b33 KDGKBLED=0x4b64", fixed(2, 1))
        .on("VT_GETMODE=0x5601", fixed(2, VT_MODE))
        .on("VT_GETSTATE=0x5603", all(fixed(2, SHORT), field(2, VT_STAT_STATE, fixed(2, SHORT))))
        .on(
            """
            TCGETS2=0x802c542a TIOCGPTN=0x80045430 TIOCGDEV=0x80045432 TIOCGPKT=0x80045438
            TIOCGPTLCK=0x80045439 TIOCGEXCL=0x80045440
            """,
            Ioctls.ENCODED)
        .nothing(
            """
            TCSETS=0x5402 TCSETSW=0x5403 TCSETSF=0x5404 TCSETA=0x5406 TCSETAW=0x5407 TCSETAF=0x5408
            TCSBRK=0x5409 TCXONC=0x540a TCFLSH=0x540b TIOCEXCL=0x540c TIOCNXCL=0x540d
            TIOCSCTTY=0x540e TIOCSPGRP=0x5410 TIOCSTI=0x5412 TIOCSWINSZ=0x5414 TIOCMBIS=0x5416
            TIOCMBIC=0x5417 TIOCMSET=0x5418 TIOCSSOFTCAR=0x541a TIOCCONS=0x541d TIOCSSERIAL=0x541f
            TIOCPKT=0x5420 TIOCNOTTY=0x5422 TIOCSETD=0x5423 TCSBRKP=0x5425 TIOCSBRK=0x5427
            TIOCCBRK=0x5428 TCSETS2=0x402c542b TCSETSW2=0x402c542c TCSETSF2=0x402c542d
            TIOCSPTLCK=0x40045431 TIOCSIG=0x40045436 TIOCVHANGUP=0x5437 TIOCGPTPEER=0x5441
            TIOCSLCKTRMIOS=0x5457 TIOCMIWAIT=0x545c KDSETLED=0x4b32 KDSETMODE=0x4b3a
            KDSKBMODE=0x4b45 VT_SETMODE=0x5602 VT_RELDISP=0x5605 VT_ACTIVATE=0x5606
            VT_WAITACTIVE=0x5607
            """);
  }
}
