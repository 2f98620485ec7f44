package dev.copal.x86.flow;

import com.github.icedland.iced.x86.Mnemonic;

/**
 * The families of vector instructions that have a byte rule. The members of a family differ only in
 * their encoding and in the size of their elements.
 */
enum VectorOperation {
  /** A copy of a whole vector. The IR spells most of them out, unless they are masked or MMX. */
  MOVE,
  /** A copy of one element, with zeros above it. */
  MOVE_ELEMENT,
  MOVE_SCALAR,
  MOVE_LOW,
  MOVE_HIGH,
  MOVE_HIGH_TO_LOW,
  /** A copy of the elements whose counterpart in another vector is negative. */
  MOVE_BY_SIGNS,
  /** An idiom for all zeros or all ones when both sources are the same register. */
  CONSTANT_IF_SAME,
  ZERO_ALL,
  COMPRESS,
  EXPAND,
  DUPLICATE_EVEN,
  DUPLICATE_ODD,
  SHUFFLE_BYTES,
  /** A shuffle of the four elements of each lane, by an immediate. */
  SHUFFLE_FOUR,
  SHUFFLE_LOW_WORDS,
  SHUFFLE_HIGH_WORDS,
  SHUFFLE_SINGLES,
  SHUFFLE_DOUBLES,
  SHUFFLE_LANES,
  PERMUTE_SINGLES_IN_LANE,
  PERMUTE_DOUBLES_IN_LANE,
  PERMUTE,
  PERMUTE_LANES,
  /** A permutation of two tables whose result replaces the indexes. */
  PERMUTE_OVER_INDEXES,
  /** A permutation of two tables whose result replaces the first table. */
  PERMUTE_OVER_TABLE,
  ALIGN_IN_LANE,
  ALIGN,
  SHIFT_BYTES_RIGHT,
  SHIFT_BYTES_LEFT,
  INSERT_ELEMENT,
  INSERT_SINGLE,
  INSERT_VECTOR,
  EXTRACT_ELEMENT,
  EXTRACT_VECTOR,
  BLEND_BY_IMMEDIATE,
  BLEND_BY_SIGNS,
  BLEND_BY_MASK,
  UNPACK_LOW,
  UNPACK_HIGH,
  /** A broadcast of two 32-bit elements. */
  BROADCAST_PAIR,
  BROADCAST,
  ZERO_EXTEND,
  SIGN_EXTEND,
  TRUNCATE,
  /** A narrowing that clamps each element instead of truncating it. */
  SATURATE,
  /** Any other instruction. Its elements are computed. */
  OTHER;

  /** The family of one of iced's {@link Mnemonic} constants. */
  static VectorOperation of(int mnemonic) {
    return switch (mnemonic) {
      case Mnemonic.LDDQU,
          Mnemonic.MASKMOVDQU,
          Mnemonic.MASKMOVQ,
          Mnemonic.MOVAPD,
          Mnemonic.MOVAPS,
          Mnemonic.MOVDQ2Q,
          Mnemonic.MOVDQA,
          Mnemonic.MOVDQU,
          Mnemonic.MOVNTDQ,
          Mnemonic.MOVNTDQA,
          Mnemonic.MOVNTPD,
          Mnemonic.MOVNTPS,
          Mnemonic.MOVNTQ,
          Mnemonic.MOVUPD,
          Mnemonic.MOVUPS,
          Mnemonic.VLDDQU,
          Mnemonic.VMASKMOVDQU,
          Mnemonic.VMOVAPD,
          Mnemonic.VMOVAPS,
          Mnemonic.VMOVDQA,
          Mnemonic.VMOVDQA32,
          Mnemonic.VMOVDQA64,
          Mnemonic.VMOVDQU,
          Mnemonic.VMOVDQU16,
          Mnemonic.VMOVDQU32,
          Mnemonic.VMOVDQU64,
          Mnemonic.VMOVDQU8,
          Mnemonic.VMOVNTDQ,
          Mnemonic.VMOVNTDQA,
          Mnemonic.VMOVNTPD,
          Mnemonic.VMOVNTPS,
          Mnemonic.VMOVUPD,
          Mnemonic.VMOVUPS ->
          MOVE;
      case Mnemonic.KMOVB,
          Mnemonic.KMOVD,
          Mnemonic.KMOVQ,
          Mnemonic.KMOVW,
          Mnemonic.MOVD,
          Mnemonic.MOVQ,
          Mnemonic.MOVQ2DQ,
          Mnemonic.VMOVD,
          Mnemonic.VMOVQ,
          Mnemonic.VMOVW ->
          MOVE_ELEMENT;
      case Mnemonic.MOVSD, Mnemonic.MOVSS, Mnemonic.VMOVSD, Mnemonic.VMOVSS -> MOVE_SCALAR;
      case Mnemonic.MOVLPD, Mnemonic.MOVLPS, Mnemonic.VMOVLPD, Mnemonic.VMOVLPS -> MOVE_LOW;
      case Mnemonic.MOVHPD,
          Mnemonic.MOVHPS,
          Mnemonic.MOVLHPS,
          Mnemonic.VMOVHPD,
          Mnemonic.VMOVHPS,
          Mnemonic.VMOVLHPS ->
          MOVE_HIGH;
      case Mnemonic.MOVHLPS, Mnemonic.VMOVHLPS -> MOVE_HIGH_TO_LOW;
      case Mnemonic.VMASKMOVPD, Mnemonic.VMASKMOVPS, Mnemonic.VPMASKMOVD, Mnemonic.VPMASKMOVQ ->
          MOVE_BY_SIGNS;
      case Mnemonic.KXNORB,
          Mnemonic.KXNORD,
          Mnemonic.KXNORQ,
          Mnemonic.KXNORW,
          Mnemonic.KXORB,
          Mnemonic.KXORD,
          Mnemonic.KXORQ,
          Mnemonic.KXORW,
          Mnemonic.PCMPEQB,
          Mnemonic.PCMPEQD,
          Mnemonic.PCMPEQQ,
          Mnemonic.PCMPEQW,
          Mnemonic.PSUBB,
          Mnemonic.PSUBD,
          Mnemonic.PSUBQ,
          Mnemonic.PSUBW,
          Mnemonic.PXOR,
          Mnemonic.VPCMPEQB,
          Mnemonic.VPCMPEQD,
          Mnemonic.VPCMPEQQ,
          Mnemonic.VPCMPEQW,
          Mnemonic.VPSUBB,
          Mnemonic.VPSUBD,
          Mnemonic.VPSUBQ,
          Mnemonic.VPSUBW,
          Mnemonic.VPXOR,
          Mnemonic.VPXORD,
          Mnemonic.VPXORQ,
          Mnemonic.VXORPD,
          Mnemonic.VXORPS,
          Mnemonic.XORPD,
          Mnemonic.XORPS ->
          CONSTANT_IF_SAME;
      case Mnemonic.VZEROALL -> ZERO_ALL;
      case Mnemonic.VCOMPRESSPD,
          Mnemonic.VCOMPRESSPS,
          Mnemonic.VPCOMPRESSB,
          Mnemonic.VPCOMPRESSD,
          Mnemonic.VPCOMPRESSQ,
          Mnemonic.VPCOMPRESSW ->
          COMPRESS;
      case Mnemonic.VEXPANDPD,
          Mnemonic.VEXPANDPS,
          Mnemonic.VPEXPANDB,
          Mnemonic.VPEXPANDD,
          Mnemonic.VPEXPANDQ,
          Mnemonic.VPEXPANDW ->
          EXPAND;
      case Mnemonic.MOVDDUP, Mnemonic.MOVSLDUP, Mnemonic.VMOVDDUP, Mnemonic.VMOVSLDUP ->
          DUPLICATE_EVEN;
      case Mnemonic.MOVSHDUP, Mnemonic.VMOVSHDUP -> DUPLICATE_ODD;
      case Mnemonic.PSHUFB, Mnemonic.VPSHUFB -> SHUFFLE_BYTES;
      case Mnemonic.PSHUFD, Mnemonic.PSHUFW, Mnemonic.VPSHUFD -> SHUFFLE_FOUR;
      case Mnemonic.PSHUFLW, Mnemonic.VPSHUFLW -> SHUFFLE_LOW_WORDS;
      case Mnemonic.PSHUFHW, Mnemonic.VPSHUFHW -> SHUFFLE_HIGH_WORDS;
      case Mnemonic.SHUFPS, Mnemonic.VSHUFPS -> SHUFFLE_SINGLES;
      case Mnemonic.SHUFPD, Mnemonic.VSHUFPD -> SHUFFLE_DOUBLES;
      case Mnemonic.VSHUFF32X4, Mnemonic.VSHUFF64X2, Mnemonic.VSHUFI32X4, Mnemonic.VSHUFI64X2 ->
          SHUFFLE_LANES;
      case Mnemonic.VPERMILPS -> PERMUTE_SINGLES_IN_LANE;
      case Mnemonic.VPERMILPD -> PERMUTE_DOUBLES_IN_LANE;
      case Mnemonic.VPERMB,
          Mnemonic.VPERMD,
          Mnemonic.VPERMPD,
          Mnemonic.VPERMPS,
          Mnemonic.VPERMQ,
          Mnemonic.VPERMW ->
          PERMUTE;
      case Mnemonic.VPERM2F128, Mnemonic.VPERM2I128 -> PERMUTE_LANES;
      case Mnemonic.VPERMI2B,
          Mnemonic.VPERMI2D,
          Mnemonic.VPERMI2PD,
          Mnemonic.VPERMI2PS,
          Mnemonic.VPERMI2Q,
          Mnemonic.VPERMI2W ->
          PERMUTE_OVER_INDEXES;
      case Mnemonic.VPERMT2B,
          Mnemonic.VPERMT2D,
          Mnemonic.VPERMT2PD,
          Mnemonic.VPERMT2PS,
          Mnemonic.VPERMT2Q,
          Mnemonic.VPERMT2W ->
          PERMUTE_OVER_TABLE;
      case Mnemonic.PALIGNR, Mnemonic.VPALIGNR -> ALIGN_IN_LANE;
      case Mnemonic.VALIGND, Mnemonic.VALIGNQ -> ALIGN;
      case Mnemonic.PSRLDQ, Mnemonic.VPSRLDQ -> SHIFT_BYTES_RIGHT;
      case Mnemonic.PSLLDQ, Mnemonic.VPSLLDQ -> SHIFT_BYTES_LEFT;
      case Mnemonic.PINSRB,
          Mnemonic.PINSRD,
          Mnemonic.PINSRQ,
          Mnemonic.PINSRW,
          Mnemonic.VPINSRB,
          Mnemonic.VPINSRD,
          Mnemonic.VPINSRQ,
          Mnemonic.VPINSRW ->
          INSERT_ELEMENT;
      case Mnemonic.INSERTPS, Mnemonic.VINSERTPS -> INSERT_SINGLE;
      case Mnemonic.VINSERTF128,
          Mnemonic.VINSERTF32X4,
          Mnemonic.VINSERTF32X8,
          Mnemonic.VINSERTF64X2,
          Mnemonic.VINSERTF64X4,
          Mnemonic.VINSERTI128,
          Mnemonic.VINSERTI32X4,
          Mnemonic.VINSERTI32X8,
          Mnemonic.VINSERTI64X2,
          Mnemonic.VINSERTI64X4 ->
          INSERT_VECTOR;
      case Mnemonic.EXTRACTPS,
          Mnemonic.PEXTRB,
          Mnemonic.PEXTRD,
          Mnemonic.PEXTRQ,
          Mnemonic.PEXTRW,
          Mnemonic.VEXTRACTPS,
          Mnemonic.VPEXTRB,
          Mnemonic.VPEXTRD,
          Mnemonic.VPEXTRQ,
          Mnemonic.VPEXTRW ->
          EXTRACT_ELEMENT;
      case Mnemonic.VEXTRACTF128,
          Mnemonic.VEXTRACTF32X4,
          Mnemonic.VEXTRACTF32X8,
          Mnemonic.VEXTRACTF64X2,
          Mnemonic.VEXTRACTF64X4,
          Mnemonic.VEXTRACTI128,
          Mnemonic.VEXTRACTI32X4,
          Mnemonic.VEXTRACTI32X8,
          Mnemonic.VEXTRACTI64X2,
          Mnemonic.VEXTRACTI64X4 ->
          EXTRACT_VECTOR;
      case Mnemonic.BLENDPD,
          Mnemonic.BLENDPS,
          Mnemonic.PBLENDW,
          Mnemonic.VBLENDPD,
          Mnemonic.VBLENDPS,
          Mnemonic.VPBLENDD,
          Mnemonic.VPBLENDW ->
          BLEND_BY_IMMEDIATE;
      case Mnemonic.BLENDVPD,
          Mnemonic.BLENDVPS,
          Mnemonic.PBLENDVB,
          Mnemonic.VBLENDVPD,
          Mnemonic.VBLENDVPS,
          Mnemonic.VPBLENDVB ->
          BLEND_BY_SIGNS;
      case Mnemonic.VBLENDMPD,
          Mnemonic.VBLENDMPS,
          Mnemonic.VPBLENDMB,
          Mnemonic.VPBLENDMD,
          Mnemonic.VPBLENDMQ,
          Mnemonic.VPBLENDMW ->
          BLEND_BY_MASK;
      case Mnemonic.PUNPCKLBW,
          Mnemonic.PUNPCKLDQ,
          Mnemonic.PUNPCKLQDQ,
          Mnemonic.PUNPCKLWD,
          Mnemonic.UNPCKLPD,
          Mnemonic.UNPCKLPS,
          Mnemonic.VPUNPCKLBW,
          Mnemonic.VPUNPCKLDQ,
          Mnemonic.VPUNPCKLQDQ,
          Mnemonic.VPUNPCKLWD,
          Mnemonic.VUNPCKLPD,
          Mnemonic.VUNPCKLPS ->
          UNPACK_LOW;
      case Mnemonic.PUNPCKHBW,
          Mnemonic.PUNPCKHDQ,
          Mnemonic.PUNPCKHQDQ,
          Mnemonic.PUNPCKHWD,
          Mnemonic.UNPCKHPD,
          Mnemonic.UNPCKHPS,
          Mnemonic.VPUNPCKHBW,
          Mnemonic.VPUNPCKHDQ,
          Mnemonic.VPUNPCKHQDQ,
          Mnemonic.VPUNPCKHWD,
          Mnemonic.VUNPCKHPD,
          Mnemonic.VUNPCKHPS ->
          UNPACK_HIGH;
      case Mnemonic.VBROADCASTF32X2, Mnemonic.VBROADCASTI32X2 -> BROADCAST_PAIR;
      case Mnemonic.VBROADCASTF128,
          Mnemonic.VBROADCASTF32X4,
          Mnemonic.VBROADCASTF32X8,
          Mnemonic.VBROADCASTF64X2,
          Mnemonic.VBROADCASTF64X4,
          Mnemonic.VBROADCASTI128,
          Mnemonic.VBROADCASTI32X4,
          Mnemonic.VBROADCASTI32X8,
          Mnemonic.VBROADCASTI64X2,
          Mnemonic.VBROADCASTI64X4,
          Mnemonic.VBROADCASTSD,
          Mnemonic.VBROADCASTSS,
          Mnemonic.VPBROADCASTB,
          Mnemonic.VPBROADCASTD,
          Mnemonic.VPBROADCASTQ,
          Mnemonic.VPBROADCASTW ->
          BROADCAST;
      case Mnemonic.PMOVZXBD,
          Mnemonic.PMOVZXBQ,
          Mnemonic.PMOVZXBW,
          Mnemonic.PMOVZXDQ,
          Mnemonic.PMOVZXWD,
          Mnemonic.PMOVZXWQ,
          Mnemonic.VPMOVZXBD,
          Mnemonic.VPMOVZXBQ,
          Mnemonic.VPMOVZXBW,
          Mnemonic.VPMOVZXDQ,
          Mnemonic.VPMOVZXWD,
          Mnemonic.VPMOVZXWQ ->
          ZERO_EXTEND;
      case Mnemonic.PMOVSXBD,
          Mnemonic.PMOVSXBQ,
          Mnemonic.PMOVSXBW,
          Mnemonic.PMOVSXDQ,
          Mnemonic.PMOVSXWD,
          Mnemonic.PMOVSXWQ,
          Mnemonic.VPMOVSXBD,
          Mnemonic.VPMOVSXBQ,
          Mnemonic.VPMOVSXBW,
          Mnemonic.VPMOVSXDQ,
          Mnemonic.VPMOVSXWD,
          Mnemonic.VPMOVSXWQ ->
          SIGN_EXTEND;
      case Mnemonic.VPMOVDB,
          Mnemonic.VPMOVDW,
          Mnemonic.VPMOVQB,
          Mnemonic.VPMOVQD,
          Mnemonic.VPMOVQW,
          Mnemonic.VPMOVWB ->
          TRUNCATE;
      case Mnemonic.VPMOVSDB,
          Mnemonic.VPMOVSDW,
          Mnemonic.VPMOVSQB,
          Mnemonic.VPMOVSQD,
          Mnemonic.VPMOVSQW,
          Mnemonic.VPMOVSWB,
          Mnemonic.VPMOVUSDB,
          Mnemonic.VPMOVUSDW,
          Mnemonic.VPMOVUSQB,
          Mnemonic.VPMOVUSQD,
          Mnemonic.VPMOVUSQW,
          Mnemonic.VPMOVUSWB ->
          SATURATE;
      default -> OTHER;
    };
  }
}
