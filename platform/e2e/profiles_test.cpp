#include "platform/e2e/profiles.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "platform/testing/files.hpp"

namespace takt::e2e {
namespace {

using Status = Checked::Status;

std::uint64_t from_hex(const std::string& digits) { return std::stoull(digits, nullptr, 16); }

std::vector<std::byte> bytes_of(const std::string& hex) {
  std::vector<std::byte> bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2)
    bytes.push_back(std::byte(from_hex(hex.substr(i, 2))));
  return bytes;
}

std::map<std::string, std::uint64_t> every_crc(Bytes bytes) {
  return {{"CRC-8/SAE-J1850", Crc<std::uint8_t, 0x1D, false, 0xFF>::of({bytes})},
          {"CRC-8H2F", Crc<std::uint8_t, 0x2F, false, 0xFF>::of({bytes})},
          {"CRC-16/CCITT-FALSE", Crc16::of({bytes})},
          {"CRC-32P4", Crc32P4::of({bytes})},
          {"CRC-64", crc64({bytes})}};
}

TEST(E2eVectors, AllPass) {
  const auto path = testing::reference_path("e2e/vectors.json");
  if (!path) GTEST_SKIP() << "no reference data";
  const auto all = nlohmann::json::parse(std::ifstream(*path));
  const auto settings_of = [](const nlohmann::json& vector) {
    return Settings{vector["profile"].get<Profile>(),
                    static_cast<std::uint32_t>(from_hex(vector["config"]["data_id"]))};
  };
  for (const auto& vector : all["crc"]) {
    EXPECT_EQ(every_crc(bytes_of(vector["input"])).at(vector["algorithm"]),
              from_hex(vector["expected"]))
        << vector;
  }
  for (const auto& vector : all["protect"]) {
    std::vector<std::byte> frame = bytes_of(vector["input"]);
    protect(settings_of(vector), vector["config"]["counter"], frame,
            vector["config"]["offset_bytes"]);
    EXPECT_EQ(frame, bytes_of(vector["expected"])) << vector;
  }
  for (const auto& vector : all["check"]) {
    const Checked checked =
        check(settings_of(vector), bytes_of(vector["input"]), vector["config"]["offset_bytes"]);
    EXPECT_EQ(checked.status == Status::intact, vector["expected_valid"].get<bool>()) << vector;
  }
  EXPECT_GE(all["crc"].size() + all["protect"].size() + all["check"].size(), 76);
}

TEST(E2eCrc, GivesTheCataloguedCheckValues) {
  const auto crcs = every_crc(bytes_of("313233343536373839"));
  EXPECT_EQ(crcs.at("CRC-16/CCITT-FALSE"), 0x29B1);
  EXPECT_EQ(crcs.at("CRC-32P4"), 0x1697'D06A);
  EXPECT_EQ(crcs.at("CRC-64"), 0x995D'C9BB'DF19'39FA);
}

TEST(E2eProfiles, RefuseEveryFlippedBitAndEveryTruncation) {
  for (const Profile profile : {Profile::p4, Profile::p5, Profile::p7}) {
    const Settings settings{profile, 0x1234};
    std::vector frame(40, std::byte{0x5A});
    protect(settings, 9, frame);
    EXPECT_EQ(check(settings, frame).counter, 9);
    for (std::size_t bit = 0; bit < 8 * frame.size(); ++bit) {
      std::vector spoilt = frame;
      spoilt[bit / 8] ^= std::byte(1 << bit % 8);
      EXPECT_EQ(check(settings, spoilt).status, Status::corrupt) << bit;
      EXPECT_EQ(check(settings, Bytes(frame).first(bit / 8)).status, Status::corrupt) << bit / 8;
    }
    EXPECT_EQ(check({profile, 0x1334}, frame).status,
              profile == Profile::p5 ? Status::corrupt : Status::wrong_id);
  }
}

}  // namespace
}  // namespace takt::e2e
